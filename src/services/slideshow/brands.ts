import { type Place, readPage } from './paging.js'
import type { BrandColors } from './render/theme.js'
import type { Tool } from './types.js'

interface BrandRow extends Place {
  name: string
  notes: string | null
  colors: BrandColors
}

export const saveBrand: Tool<'save_brand'> = async ({ name, notes, ...colors }, { sql }) => {
  const brandId = crypto.randomUUID()
  await sql`insert into brands (id, name, notes, colors) values (${brandId}, ${name}, ${notes ?? null}, ${colors})`
  return { brandId }
}

export const listBrands: Tool<'list_brands'> = async (page, context) => {
  const { rows, nextCursor } = await readPage(
    page,
    context,
    (after, count) => context.sql<BrandRow>`
      select id, name, notes, colors, created_at from brands
      where (created_at, id) < (${after.created_at}, ${after.id}) order by created_at desc, id desc limit ${count}`,
  )
  const brands = rows.map(({ id, name, notes, colors }) => ({
    brandId: id,
    name,
    notes: notes ?? undefined,
    ...colors,
  }))
  return { brands, nextCursor }
}

export const deleteBrand: Tool<'delete_brand'> = async ({ brandId }, { sql, refuse }) => {
  const { count } = await sql`delete from brands where id = ${brandId}`
  if (count === 0) throw refuse('not_found', { resource: 'brand' })
  return { deleted: true }
}
