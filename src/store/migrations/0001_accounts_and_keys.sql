-- Values that every instance must agree on, such as the signing secret and the public URL.
create table lintel.settings (
  name text primary key,
  value text not null
);

create table lintel.accounts (
  id uuid primary key default gen_random_uuid(),
  name text not null unique,
  external_id text unique,
  plan text,
  verified boolean not null default true,
  trial_ends_at timestamptz,
  revision integer not null default 0,
  created_at timestamptz not null default now()
);

-- An OAuth grant is a key too, so that limits, scopes, the daily cap and revocation have one implementation.
create table lintel.keys (
  id uuid primary key default gen_random_uuid(),
  account_id uuid not null references lintel.accounts on delete cascade,
  kind text not null default 'key' check (kind in ('key', 'grant')),
  user_id text,
  name text not null,
  hint text, -- the token's last characters, by which its owner recognises it
  scopes text[] not null,
  daily_credits bigint check (daily_credits >= 0),
  expires_at timestamptz,
  revoked_at timestamptz,
  last_used_at timestamptz,
  revision integer not null default 0,
  created_at timestamptz not null default now()
);
create index on lintel.keys (account_id);

-- What a caller presents, as its SHA-256. A key has one token; a grant has one for each access token.
create table lintel.tokens (
  hash bytea primary key,
  key_id uuid not null references lintel.keys on delete cascade,
  scopes text[], -- fewer than the key's, or null for all of them
  expires_at timestamptz
);
create index on lintel.tokens (key_id);
create index on lintel.tokens (expires_at) where expires_at is not null;

-- Instances remember who a token belongs to. Admission compares revisions, so a change holds from the next request.
create function lintel.next_revision() returns trigger
language plpgsql as $$
begin
  new.revision := old.revision + 1;
  return new;
end $$;

create trigger revise before update of name, external_id, plan on lintel.accounts
for each row execute function lintel.next_revision();

create trigger revise before update of scopes, user_id on lintel.keys
for each row execute function lintel.next_revision();

-- The one definition of a token that works.
create view lintel.live_tokens as
select
  token.hash,
  key.revision + account.revision as revision,
  key.id as key_id,
  key.user_id,
  case
    when token.scopes is null then key.scopes
    else array(select unnest(token.scopes) intersect select unnest(key.scopes))
  end as scopes,
  account.id as account_id,
  account.name as account_name,
  account.external_id,
  account.plan
from lintel.tokens token
join lintel.keys key on key.id = token.key_id
join lintel.accounts account on account.id = key.account_id
where account.verified
  and key.revoked_at is null
  and (key.expires_at is null or key.expires_at > now())
  and (token.expires_at is null or token.expires_at > now());
