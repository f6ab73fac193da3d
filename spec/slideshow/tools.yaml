# yaml-language-server: $schema=../lintel.schema.json
tools:
  get_credits:
    title: Check credits
    description: Shows the account's credits, this key's daily limit and its use today, and when the trial ends.
    kind: reading
    scopes: [slides:read]
    output:
      type: object
      required: [balance, held, dailyLimit, usedToday, trialEndsAt]
      properties:
        balance: { type: integer, description: The account's credits. }
        held: { type: integer, description: Credits set aside for paid calls that are still running. }
        dailyLimit:
          { type: [integer, "null"], description: The most that this key may spend in a UTC day. Null for no limit. }
        usedToday: { type: integer, description: What this key has spent or holds today. }
        trialEndsAt: { type: [string, "null"], format: date-time, description: Null for an account without a trial. }

  estimate_cost:
    title: Price slides
    description: >-
      Gives exactly what create_slideshow would charge for these slides, and checks their images. Spends nothing. A
      slide costs one credit, and one more if it has an image. To price update_slide, send that one slide.
    kind: reading
    scopes: [slides:read]
    input:
      type: object
      required: [slides]
      properties:
        slides: { $ref: "#/schemas/slides" }
    output:
      type: object
      required: [credits]
      properties:
        credits: { type: integer, description: Send this as maxCredits. }
    ids: { /slides/*/imageId: image }
    errors: &imageErrors [two_images, image_not_uploaded, invalid_image_data, image_data_too_large]
    example:
      slides: &exampleSlides
        - { title: Spring launch, text: What ships in April, imageId: IMAGE_ID }

  create_slideshow:
    title: Create a slideshow
    description: >-
      Makes a slideshow and renders each slide to a 16:9 PNG, reporting progress. A slide costs one credit, and one more
      if it has an image; estimate_cost gives the total. Then call get_slideshow for the pictures, or export_slideshow
      for a PDF.
    kind: acting
    scopes: [slides:write]
    timeout: 2m
    paid: { exampleCost: 2 }
    input:
      type: object
      required: [title, slides]
      properties:
        title:
          {
            type: string,
            minLength: 1,
            maxLength: 200,
            description: "The slideshow's name, also shown at the foot of each slide.",
          }
        slides: { $ref: "#/schemas/slides" }
        brandId: { type: string, description: "The brand whose colours to use, from save_brand or list_brands." }
    output:
      type: object
      required: [slideshowId, slideCount, creditsSpent]
      properties:
        slideshowId: { type: string }
        slideCount: { type: integer }
        creditsSpent: { type: integer }
    ids: { /slides/*/imageId: image, /brandId: brand }
    errors: *imageErrors
    example: { title: Spring launch, slides: *exampleSlides, brandId: BRAND_ID }

  update_slide:
    title: Replace a slide
    description: >-
      Replaces one slide and renders it again. Positions start at 1. Send the whole new slide: text or an image that you
      leave out is removed from it. Costs one credit, and one more if the new slide has an image.
    kind: acting
    destructive: true
    scopes: [slides:write]
    timeout: 1m
    paid: { exampleCost: 2 }
    input:
      type: object
      required: [slideshowId, position, title]
      properties:
        slideshowId: { $ref: "#/schemas/slideshowId" }
        position: { type: integer, minimum: 1, description: Which slide. The first is 1. }
        title: { $ref: "#/schemas/slideTitle" }
        text: { $ref: "#/schemas/slideText" }
        imageId: { $ref: "#/schemas/imageId" }
        imageData: { $ref: "#/schemas/imageData" }
    output:
      type: object
      required: [slideshowId, position, creditsSpent]
      properties:
        slideshowId: { type: string }
        position: { type: integer }
        creditsSpent: { type: integer }
    ids: { /slideshowId: slideshow, /imageId: image }
    errors: [no_such_slide, two_images, image_not_uploaded, invalid_image_data, image_data_too_large]
    example:
      { slideshowId: SLIDESHOW_ID, position: 1, title: Summer launch, text: What ships in June, imageId: IMAGE_ID }

  get_slideshow:
    title: Read a slideshow
    description: Reads a slideshow's slides, each with a link to its PNG. The links need no key and expire; call again for new ones.
    kind: reading
    scopes: [slides:read]
    input: &oneSlideshow
      type: object
      required: [slideshowId]
      properties:
        slideshowId: { $ref: "#/schemas/slideshowId" }
    output:
      type: object
      required: [slideshowId, title, slideCount, createdAt, updatedAt, slides]
      properties:
        slideshowId: { type: string }
        title: { $ref: "#/schemas/written" }
        slideCount: { type: integer }
        brandId: { type: string, description: "Absent without a brand, or once it is deleted." }
        createdAt: { $ref: "#/schemas/time" }
        updatedAt: { $ref: "#/schemas/time" }
        slides:
          type: array
          items:
            type: object
            required: [position, title, hasImage, imageUrl, expiresAt]
            properties:
              position: { type: integer, description: The first is 1. }
              title: { $ref: "#/schemas/written" }
              text: { $ref: "#/schemas/written", description: Absent if the slide has none. }
              hasImage: { type: boolean, description: Whether it was made with an imageId or imageData. }
              imageId: { type: string, description: "The upload that it shows, unless that is deleted." }
              imageUrl: { type: string, description: "The rendered slide, a PNG." }
              expiresAt: { $ref: "#/schemas/time", description: When imageUrl stops working. }
    ids: { /slideshowId: slideshow }
    example: { slideshowId: SLIDESHOW_ID }

  list_slideshows:
    title: List slideshows
    description: Lists the account's slideshows, newest first, a page at a time.
    kind: reading
    scopes: [slides:read]
    input: { $ref: "#/schemas/page" }
    output:
      type: object
      required: [slideshows]
      properties:
        slideshows:
          type: array
          items:
            type: object
            required: [slideshowId, title, slideCount, createdAt, updatedAt]
            properties:
              slideshowId: { type: string }
              title: { $ref: "#/schemas/written" }
              slideCount: { type: integer }
              createdAt: { $ref: "#/schemas/time" }
              updatedAt: { $ref: "#/schemas/time" }
        nextCursor: { $ref: "#/schemas/nextCursor" }
    errors: [invalid_cursor]

  export_slideshow:
    title: Export a PDF
    description: Gives a link to the slideshow as a PDF, one slide a page. Free. The link needs no key and expires; call again for a new one.
    kind: reading
    scopes: [slides:read]
    timeout: 2m
    input: *oneSlideshow
    output:
      type: object
      required: [url, expiresAt]
      properties:
        url: { type: string, description: The PDF. }
        expiresAt: { $ref: "#/schemas/time" }
    ids: { /slideshowId: slideshow }
    example: { slideshowId: SLIDESHOW_ID }

  delete_slideshow:
    title: Delete a slideshow
    description: Deletes a slideshow and its rendered slides for good. Credits are not returned. Uploaded images stay until delete_image, and an exported PDF until its link expires.
    kind: acting
    destructive: true
    idempotent: true
    scopes: [slides:write]
    input: *oneSlideshow
    output: { $ref: "#/schemas/deleted" }
    ids: { /slideshowId: slideshow }
    example: { slideshowId: SLIDESHOW_ID }

  save_brand:
    title: Save a brand
    description: >-
      Saves a new brand: colours for create_slideshow, and notes for whoever writes its slides. Free. Each colour is
      optional, and one that would be hard to read on the background is drawn lighter or darker.
    kind: acting
    scopes: [slides:write]
    input:
      type: object
      required: [name]
      properties:
        name: { type: string, minLength: 1, maxLength: 100 }
        notes: { type: string, maxLength: 4000, description: "Tone, audience and the like. Never shown on a slide." }
        backgroundColor: { $ref: "#/schemas/color", description: "In hex, such as #0f172a." }
        textColor: { $ref: "#/schemas/color", description: "In hex, such as #f8fafc." }
        accentColor: { $ref: "#/schemas/color", description: "For rules and bullets. In hex, such as #f59e0b." }
    output:
      type: object
      required: [brandId]
      properties:
        brandId: { type: string }
    example:
      { name: Harbour, notes: Short sentences and no jargon., backgroundColor: "#0f172a", accentColor: "#f59e0b" }

  list_brands:
    title: List brands
    description: Lists the account's brands with their notes and colours, newest first, a page at a time.
    kind: reading
    scopes: [slides:read]
    input: { $ref: "#/schemas/page" }
    output:
      type: object
      required: [brands]
      properties:
        brands:
          type: array
          items:
            type: object
            required: [brandId, name]
            properties:
              brandId: { type: string }
              name: { $ref: "#/schemas/written" }
              notes: { $ref: "#/schemas/written" }
              backgroundColor: &savedColor { type: string, description: "As it was saved, and absent if none was." }
              textColor: *savedColor
              accentColor: *savedColor
        nextCursor: { $ref: "#/schemas/nextCursor" }
    errors: [invalid_cursor]

  delete_brand:
    title: Delete a brand
    description: Deletes a brand for good. Slideshows made with it keep its colours.
    kind: acting
    destructive: true
    idempotent: true
    scopes: [slides:write]
    input:
      type: object
      required: [brandId]
      properties:
        brandId: { type: string, description: From save_brand or list_brands. }
    output: { $ref: "#/schemas/deleted" }
    ids: { /brandId: brand }
    example: { brandId: BRAND_ID }

  create_upload:
    title: Upload an image
    description: >-
      Gives a URL that takes one PUT of a PNG, JPEG or WebP file, with no key, as in: curl -T photo.jpg UPLOAD_URL.
      A PUT that is refused does not use the URL up. Once one has succeeded, use the imageId on any number of slides. Free.
    kind: acting
    scopes: [slides:write]
    input:
      type: object
      required: [contentType]
      properties:
        contentType:
          {
            type: string,
            enum: [image/png, image/jpeg, image/webp],
            description: The type of the file that you will PUT.,
          }
    output:
      type: object
      required: [imageId, uploadUrl, expiresAt, maxBytes, maxMegapixels]
      properties:
        imageId: { type: string }
        uploadUrl: { type: string }
        expiresAt: { $ref: "#/schemas/time", description: When uploadUrl stops working. The image itself stays. }
        maxBytes: { type: integer, description: The largest file that the URL takes. }
        maxMegapixels: { type: integer, description: "The most pixels that the image may have, in millions." }
    example: { contentType: image/png }

  list_images:
    title: List images
    description: Lists the account's uploads and the room that each takes, newest first, a page at a time.
    kind: reading
    scopes: [slides:read]
    input: { $ref: "#/schemas/page" }
    output:
      type: object
      required: [images]
      properties:
        images:
          type: array
          items:
            type: object
            required: [imageId, uploaded, bytes, createdAt]
            properties:
              imageId: { type: string }
              uploaded: { type: boolean, description: False until its PUT has succeeded. }
              bytes: { type: integer, description: "The size of the file as it was PUT, and 0 until then." }
              createdAt: { $ref: "#/schemas/time" }
        nextCursor: { $ref: "#/schemas/nextCursor" }
    errors: [invalid_cursor]

  delete_image:
    title: Delete an image
    description: Deletes an upload for good and frees its room. Slides already rendered with it still show it.
    kind: acting
    destructive: true
    idempotent: true
    scopes: [slides:write]
    input:
      type: object
      required: [imageId]
      properties:
        imageId: { type: string, description: From create_upload or list_images. }
    output: { $ref: "#/schemas/deleted" }
    ids: { /imageId: upload }
    example: { imageId: IMAGE_ID }
