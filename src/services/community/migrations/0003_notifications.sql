create table notifications (
  id uuid primary key default gen_random_uuid(),
  account_id uuid not null,
  kind text not null default 'welcome' check (kind in ('welcome', 'reply', 'mention')),
  sender_id uuid references lintel.accounts on delete set null,
  thread_id uuid references threads on delete cascade,
  proposal_id uuid references proposals on delete cascade,
  title text not null,
  excerpt text not null,
  read_at timestamptz,
  created_at timestamptz not null default clock_timestamp()
);
create index on notifications (account_id, created_at, id);
create index on notifications (sender_id);

-- A handler may write its own member's welcome and mark what is read. All other notifications come from triggers.
select lintel.own('notifications');
revoke insert, update, delete on notifications from lintel_handler;
grant insert (title, excerpt), update (read_at) on notifications to lintel_handler;

-- The member whom each username means: the one with exactly that name, or else the only one with it in another case.
-- Under "C" only A to Z fold, whatever locale the database has.
create function members_named(usernames text[]) returns table (id uuid, name text)
language sql stable as $$
  select id, name from lintel.members() where name = any (usernames)
  union
  select (array_agg(member.id))[1], min(member.name)
  from (select distinct unnest(usernames)) as wanted (name)
  join lintel.members() member on lower(member.name collate "C") = lower(wanted.name collate "C")
  where not exists (select from lintel.members() exact where exact.name = wanted.name)
  group by wanted.name having count(*) = 1
$$;

create function excerpt_of(body text) returns text
language plpgsql stable as $$
declare
  longest constant integer := 200;
  kept integer := longest - 1;
begin
  if length(body) <= longest then
    return body;
  end if;
  -- A SQL_ASCII database, which initdb makes where no locale is set, counts bytes. Half a character cannot be read back.
  while getdatabaseencoding() = 'SQL_ASCII' and ascii(substr(body, kept + 1, 1)) between 128 and 191 loop
    kept := kept - 1;
  end loop;
  return left(body, kept) || '…';
end $$;

-- Not SECURITY DEFINER: it reaches other members only when one of the triggers below calls it.
create function notify_of_post(
  sender uuid, mentioned uuid[], answered uuid, thread uuid, proposal uuid, title text, body text
) returns void
language plpgsql as $$
declare
  most_mentions constant integer := 10;
  mentions constant integer := (select count(distinct id) from unnest(mentioned) id where id <> sender);
begin
  if mentions > most_mentions then
    perform lintel.refuse('too_many_mentions', jsonb_build_object('count', mentions, 'max', most_mentions));
  end if;
  insert into notifications (account_id, kind, sender_id, thread_id, proposal_id, title, excerpt)
  select
    id, case when id = answered then 'reply' else 'mention' end, sender, thread, proposal, title, excerpt_of(body)
  from lintel.accounts
  where id = any (mentioned || answered) and id <> sender
  -- An account that is being deleted may be waiting for this very thread, so waiting for it could deadlock.
  for key share skip locked;
end $$;

create function announce_post() returns trigger
language plpgsql security definer set search_path = public, pg_temp as $$
begin
  case tg_table_name
    when 'threads' then
      perform notify_of_post(new.author_id, new.mentioned, null, new.id, null, new.title, new.body);
    when 'proposals' then
      perform notify_of_post(new.author_id, new.mentioned, null, null, new.id, new.title, new.body);
    when 'replies' then
      perform notify_of_post(new.author_id, new.mentioned, author_id, id, null, title, new.body)
      from threads where id = new.thread_id;
  end case;
  return null;
end $$;

create trigger announce after insert on threads for each row execute function announce_post();
create trigger announce after insert on replies for each row execute function announce_post();
create trigger announce after insert on proposals for each row execute function announce_post();
