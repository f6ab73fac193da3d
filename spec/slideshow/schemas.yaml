# yaml-language-server: $schema=../lintel.schema.json
schemas:
  slideshowId: { type: string, description: From create_slideshow or list_slideshows. }
  slideTitle: { type: string, minLength: 1, maxLength: 200, description: The slide's heading. }
  slideText:
    type: string
    maxLength: 2000
    description: >-
      Plain text under the heading, made smaller until it fits. Line breaks are kept, and a line that begins with "- "
      is a bullet. Indent a line to nest it. HTML and Markdown are shown as typed.
  imageId: { type: string, description: "An uploaded image, from create_upload or list_images. Not with imageData." }
  imageData:
    type: string
    minLength: 1
    description: >-
      A small PNG, JPEG or WebP, as base64 or a data: URL. It counts toward the size of the request, so send photos
      through create_upload. Not with imageId.
  slides:
    type: array
    description: The slides, in order.
    minItems: 1
    maxItems: 50
    items:
      type: object
      required: [title]
      properties:
        title: { $ref: "#/schemas/slideTitle" }
        text: { $ref: "#/schemas/slideText" }
        imageId: { $ref: "#/schemas/imageId" }
        imageData: { $ref: "#/schemas/imageData" }
  color: { type: string, pattern: "^#([0-9a-fA-F]{3}|[0-9a-fA-F]{6})$" }
  time: { type: string, format: date-time }
  written: { type: string, x-untrusted: true }
  page:
    type: object
    properties:
      cursor: { type: string, description: The nextCursor of the page before. Leave it out for the first page. }
      limit: { type: integer, minimum: 1, maximum: 100, default: 20, description: The most to return. }
  nextCursor: { type: string, description: Send it as cursor for the next page. Absent on the last page. }
  deleted:
    type: object
    required: [deleted]
    properties:
      deleted: { type: boolean, description: Always true. An id that is already deleted is not found. }
