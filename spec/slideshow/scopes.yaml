# yaml-language-server: $schema=../lintel.schema.json
scopes:
  slides:read:
    description: See your slideshows, brands, images and credits, and export PDFs
  slides:write:
    description: Make, change and delete slideshows, brands and images, spending your credits
    implies: [slides:read]
