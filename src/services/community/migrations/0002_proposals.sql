create table proposals (
  id uuid primary key default gen_random_uuid(),
  author_id uuid default lintel.account_id() references lintel.accounts on delete set null,
  title text not null,
  body text not null,
  mentioned uuid[] not null default '{}',
  closes_at timestamptz not null default clock_timestamp() + interval '168 hours',
  created_at timestamptz not null default clock_timestamp(),
  constraint invalid_closing_time check (closes_at > created_at and closes_at < '10000-01-01Z')
);
create index on proposals (created_at, id);
create index on proposals (author_id);

-- A vote outlives its voter's account, so that a decision does not change when somebody leaves.
create table votes (
  id uuid primary key default gen_random_uuid(),
  proposal_id uuid not null references proposals on delete cascade,
  voter_id uuid default lintel.account_id() references lintel.accounts on delete set null,
  choice text not null check (choice in ('yes', 'no', 'abstain')),
  constraint already_voted unique (proposal_id, voter_id)
);
create index on votes (voter_id);

select lintel.share('proposals', 'select, insert (title, body, mentioned, closes_at)');
create policy anyone_reads on proposals for select using (true);
create policy author_opens on proposals for insert with check (author_id = lintel.account_id());

select lintel.share('votes', 'select, insert (proposal_id, choice)');
create policy own_vote on votes using (voter_id = lintel.account_id());

-- Names the lock on a proposal's votes. It is an advisory one, because a reading tool cannot lock a row.
create function ballot_box(proposal uuid) returns bigint
language sql immutable
return hashtextextended('ballot box ' || proposal::text, 0);

create function check_vote() returns trigger
language plpgsql security definer set search_path = public, pg_temp as $$
declare
  closing timestamptz;
begin
  perform pg_advisory_xact_lock(ballot_box(new.proposal_id));
  select closes_at into closing from proposals where id = new.proposal_id;
  -- now() is when the transaction began, which may be before it waited.
  if closing <= clock_timestamp() then
    perform lintel.refuse('proposal_closed', jsonb_build_object('closedAt', iso_time(closing)));
  end if;
  return new;
end $$;

create trigger check_vote before insert on votes for each row execute function check_vote();

-- Counts the votes that a member may not read one by one. For a closed proposal it first waits for a vote that
-- came in time and has yet to commit, so that the first closed tally anyone sees is the final one.
create function tally(proposal uuid) returns jsonb
language plpgsql volatile security definer set search_path = public, pg_temp as $$
begin
  perform pg_advisory_xact_lock_shared(ballot_box(id)) from proposals where id = proposal and closes_at <= now();
  return (
    select jsonb_build_object(
      'yes', count(*) filter (where choice = 'yes'),
      'no', count(*) filter (where choice = 'no'),
      'abstain', count(*) filter (where choice = 'abstain')
    )
    from votes where proposal_id = proposal
  );
end $$;
revoke execute on function tally from public;
grant execute on function tally to lintel_handler;
