# yaml-language-server: $schema=../lintel.schema.json
errors:
  no_such_slide:
    when: The position is past the slideshow's last slide.
    sentence: That slideshow has no slide {position}. Nothing was spent. Use a position from 1 to {slideCount}.
  two_images:
    when: One slide has both imageId and imageData.
    sentence: Slide {position} has both imageId and imageData, and a slide shows one image. Nothing was spent. Send only one of them.
  image_not_uploaded:
    when: An imageId comes from create_upload, but no file has been accepted at its uploadUrl.
    sentence: The image for slide {position} has not been uploaded. Nothing was spent. PUT the file to its uploadUrl first, or call create_upload again if that has expired.
  invalid_image_data:
    when: A slide's imageData is not base64, is of another format such as SVG or GIF, or is cut short or damaged.
    sentence: The imageData of slide {position} is not a whole PNG, JPEG or WebP image in base64. Nothing was spent. Encode the complete file, or send it through create_upload.
  image_data_too_large:
    when: A slide's imageData has more pixels than an upload may have, however small its file is.
    sentence: The imageData of slide {position} is {width} by {height} pixels, and the most is {maxMegapixels} megapixels and {maxSide} pixels a side. Nothing was spent. Scale it down.
  invalid_image:
    when: An upload is of another format such as SVG or GIF, or is cut short or damaged.
    sentence: That file is not a whole PNG, JPEG or WebP image. PUT the bytes of one to the same URL, as the body itself and not in a form.
  image_too_large:
    when: An upload has more than 50 megapixels, or more than 16000 pixels on a side, however small its file is.
    sentence: That image is {width} by {height} pixels, and the most is {maxMegapixels} megapixels and {maxSide} pixels a side. Scale it down and PUT it to the same URL.
  invalid_cursor:
    when: A cursor is not in the form that a list gives.
    sentence: That cursor is not valid. Send the nextCursor of the page before, or leave cursor out to start again.

sentences:
  body_too_large: The request body is over {maxBodySize}. Send large images through create_upload and use their imageId in place of imageData, or send fewer slides.
  invalid_link: This link is wrong, has expired or has been used, or the method is not its own. An uploadUrl takes one PUT, and other links take GET. If the method was right, call the tool that gave the link to get a new one.
  not_found: That {resource} was not found. Use an id of your account, from list_slideshows, list_brands or list_images.
  storage_full: This would take the account past its {fileQuota} of files. Nothing was spent. Make room with delete_slideshow or delete_image; an exported PDF frees its room when its link expires.
