-- created_at has milliseconds only, so that a cursor holds it exactly.

create table brands (
  id uuid primary key default gen_random_uuid(),
  account_id uuid not null,
  name text not null,
  notes text,
  colors jsonb not null,
  created_at timestamptz(3) not null default now()
);
create index on brands (account_id, created_at, id);
select lintel.own('brands');

create table images (
  id uuid primary key, -- also the id of its file
  account_id uuid not null,
  created_at timestamptz(3) not null default now()
);
create index on images (account_id, created_at, id);
select lintel.own('images');

-- brand_id and image_id are not foreign keys: a slideshow outlives what it was made from, even during its rendering.
create table slideshows (
  id uuid primary key default gen_random_uuid(),
  account_id uuid not null,
  title text not null,
  brand_id uuid,
  colors jsonb not null, -- the brand's at the time, so that a replaced slide matches the rest
  slide_count integer not null,
  created_at timestamptz(3) not null default now(),
  updated_at timestamptz(3) not null default now()
);
create index on slideshows (account_id, created_at, id);
select lintel.own('slideshows');

create table slides (
  slideshow_id uuid not null references slideshows on delete cascade,
  position integer not null check (position >= 1),
  account_id uuid not null,
  title text not null,
  text text,
  has_image boolean not null,
  image_id uuid,
  file_id uuid not null, -- the rendered PNG
  primary key (slideshow_id, position)
);
select lintel.own('slides');
