-- One statement, so one snapshot: it is exact while calls are running.
with entries as (
  select *, sum(amount) over (partition by account_id order by id) as running from lintel.ledger
),
totals as (
  select
    account_id,
    count(*) as entries,
    sum(amount) as total,
    min(id) filter (where balance <> running) as first_wrong,
    coalesce(-sum(amount) filter (where kind = 'call'), 0) as charged
  from entries group by account_id
),
held as (
  select account_id, sum(amount) as held from lintel.holds where expires_at > now() group by account_id
),
counted as (
  select account_id, sum(spent) as counted
  from lintel.daily_spending join lintel.keys on keys.id = key_id group by account_id
),
books as (
  select name, balance, entries, first_wrong, held,
    coalesce(total, 0) as total, coalesce(charged, 0) as charged, coalesce(counted, 0) as counted
  from lintel.accounts
  join lintel.balances on balances.account_id = accounts.id
  left join totals using (account_id)
  left join held using (account_id)
  left join counted using (account_id)
)
select
  (select count(*)::integer from books) as accounts,
  (select coalesce(sum(entries), 0)::float8 from books) as entries,
  (
    select coalesce(json_agg(json_build_object('account', name, 'problem', problem) order by name), '[]')
    from books, unnest(array[
      case when total <> balance then format('the balance is %s, but the ledger sums to %s', balance, total) end,
      case when first_wrong is not null then format('entry %s does not follow from those before it', first_wrong) end,
      case when held > balance then format('calls hold %s of a balance of %s', held, balance) end,
      case when counted <> charged then format('calls were charged %s, but daily limits count %s', charged, counted) end
    ]) problem
    where problem is not null
  ) as problems;
