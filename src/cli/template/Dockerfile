# This stage has git and compilers, for the packages that need them. Only what it builds is shipped.
FROM node:22 AS build
WORKDIR /project
COPY . .
RUN npm ci && npm run __script:build__
# Installs the packages that could not be bundled, if there are any.
WORKDIR /project/dist/__service__
RUN npm install --omit=dev

FROM node:22-slim
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
WORKDIR /app
COPY --from=build /project/dist/__service__ ./
# The image's user "node", by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 3000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.PORT + '/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# With no shell or npm in between, node gets SIGTERM and drains. Arguments to "docker run" are its commands.
ENTRYPOINT ["node", "server.mjs"]
