-- One statement, so one snapshot: it is exact while calls are running.
with divided as (
  select ledger.*, coalesce(part.amount, 0) as of_allowance, part.since as allowance_since
  from lintel.ledger left join lintel.allowance_parts part on (part.account_id, part.entry_id) = (ledger.account_id, ledger.id)
),
entries as (
  select *,
    kind in ('allowance', 'expiry') as is_renewal,
    sum(amount) over so_far as running,
    sum(of_allowance) over so_far - of_allowance as allowance_before,
    max(allowance_since) over (so_far rows between unbounded preceding and 1 preceding) as period_before,
    max(allowance_since) over (so_far rows between unbounded preceding and unbounded following) as last_period
  from divided
  window so_far as (partition by account_id order by id)
),
totals as (
  select
    account_id,
    count(*) as entries,
    sum(amount) as total,
    min(id) filter (where balance <> running) as first_wrong,
    coalesce(-sum(amount) filter (where kind = 'call'), 0) as charged,
    sum(of_allowance) as allowance_total,
    max(last_period) as last_period,
    -sum(of_allowance) filter (where not is_renewal and allowance_since = last_period) as spent_in_period,
    min(id) filter (
      where of_allowance <> case
        when is_renewal then amount
        when amount > 0 then 0
        when kind = 'adjustment' then least(0, running - allowance_before)
        else greatest(amount, -allowance_before)
      end
    ) as first_misdivided,
    min(id) filter (where allowance_since > period_before and allowance_before <> 0) as first_rolled_over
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
    allowance, allowance_since, allowance_spent, last_period, first_misdivided, first_rolled_over,
    coalesce(allowance_total, 0) as allowance_total, coalesce(spent_in_period, 0) as spent_in_period,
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
      case when counted <> charged then format('calls were charged %s, but daily limits count %s', charged, counted) end,
      case when allowance <> allowance_total then format('the allowance is %s, but the ledger leaves %s of it', allowance, allowance_total) end,
      case when allowance_since is distinct from last_period then 'the allowance is not of the period that the ledger last names' end,
      case when allowance_spent <> spent_in_period then format('%s of the allowance count as spent, but the ledger has %s', allowance_spent, spent_in_period) end,
      case when first_misdivided is not null then format('entry %s is wrongly divided between allowance and bought credits', first_misdivided) end,
      case when first_rolled_over is not null then format('entry %s begins a period while allowance of the one before is left', first_rolled_over) end
    ]) problem
    where problem is not null
  ) as problems;
