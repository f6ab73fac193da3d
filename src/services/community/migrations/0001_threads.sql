-- What a member wrote stays when their account is deleted, without its author: others have answered it.
create table threads (
  id uuid primary key default gen_random_uuid(),
  author_id uuid default lintel.account_id() references lintel.accounts on delete set null,
  title text not null,
  body text not null,
  mentioned uuid[] not null default '{}',
  locked_at timestamptz,
  created_at timestamptz not null default clock_timestamp()
);
create index on threads (created_at, id);
create index on threads (author_id);

create table replies (
  id uuid primary key default gen_random_uuid(),
  thread_id uuid not null references threads on delete cascade,
  author_id uuid default lintel.account_id() references lintel.accounts on delete set null,
  body text not null,
  mentioned uuid[] not null default '{}',
  created_at timestamptz not null
);
create index on replies (thread_id, created_at, id);
create index on replies (author_id);

-- Handlers get these columns and no others, so they cannot choose an author or a date, edit a post or delete one.
select lintel.share('threads', 'select, insert (title, body, mentioned), update (locked_at)');
create policy anyone_reads on threads for select using (true);
create policy author_starts on threads for insert with check (author_id = lintel.account_id());
-- A policy that named the author would skip another's thread in silence. The trigger refuses it by name.
create policy trigger_decides on threads for update using (true);

select lintel.share('replies', 'select, insert (thread_id, body, mentioned)');
create policy anyone_reads on replies for select using (true);
create policy author_replies on replies for insert with check (author_id = lintel.account_id());

create function check_lock() returns trigger
language plpgsql security definer set search_path = public, pg_temp as $$
begin
  if old.author_id is distinct from lintel.account_id() then
    perform lintel.refuse('not_thread_author');
  end if;
  if new.locked_at is null then
    raise 'A handler cannot unlock a thread.';
  end if;
  new.locked_at := coalesce(old.locked_at, clock_timestamp());
  return new;
end $$;

-- The operator's own statements have no account, and may moderate.
create trigger check_lock before update of locked_at on threads
for each row when (lintel.account_id() is not null) execute function check_lock();

create function check_reply() returns trigger
language plpgsql security definer set search_path = public, pg_temp as $$
declare
  -- Waits for a lock or a reply under way, and then sees how it ended.
  locked constant timestamptz := (select locked_at from threads where id = new.thread_id for no key update);
begin
  if locked is not null then
    perform lintel.refuse('thread_locked', jsonb_build_object('lockedAt', iso_time(locked)));
  end if;
  -- Dated while the thread is held, and always after the last reply, so that no page skips one.
  select greatest(clock_timestamp(), max(created_at) + interval '1 microsecond') into new.created_at
  from replies where thread_id = new.thread_id;
  return new;
end $$;

create trigger check_reply before insert on replies for each row execute function check_reply();

-- For sentences: the form that tools' results have, whatever the database's time zone.
create function iso_time(moment timestamptz) returns text
language sql stable
return to_char(moment at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"');

create view thread_summaries with (security_invoker = true) as
select
  threads.*,
  author.name as author,
  (select count(*)::integer from replies where thread_id = threads.id) as reply_count
from threads left join lintel.members() author on author.id = author_id;
grant select on thread_summaries to lintel_handler;
