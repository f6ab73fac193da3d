import { defineService } from '../../../generated/slideshow/service.js'
import { deleteBrand, listBrands, saveBrand } from './brands.js'
import { exportSlideshow } from './export.js'
import { checkUpload, createUpload, deleteImage, listImages } from './images.js'
import { quote } from './price.js'
import { createSlideshow, updateSlide } from './slides.js'
import { deleteSlideshow, getSlideshow, listSlideshows } from './slideshows.js'

export default defineService({
  tools: {
    async get_credits(_input, { credits }) {
      const { balance, held, dailyLimit, usedToday, trialEndsAt } = await credits()
      return { balance, held, dailyLimit, usedToday, trialEndsAt: trialEndsAt?.toISOString() ?? null }
    },
    estimate_cost: async ({ slides }, context) => ({ credits: await quote(slides, context) }),
    create_slideshow: createSlideshow,
    update_slide: updateSlide,
    get_slideshow: getSlideshow,
    list_slideshows: listSlideshows,
    export_slideshow: exportSlideshow,
    delete_slideshow: deleteSlideshow,
    save_brand: saveBrand,
    list_brands: listBrands,
    delete_brand: deleteBrand,
    create_upload: createUpload,
    list_images: listImages,
    delete_image: deleteImage,
  },
  checkUpload,
})
