-- What bounds a paid call: its key's daily limit, the limits on credits ("caps"), and the balance. A cap's use is a row of
-- lintel.uses, which the lock on the account's balance covers. `caps` is a list of {id, name, span, period, most, isSoft}.

create or replace function lintel_release.listed_caps(caps jsonb)
returns table (id text, name text, span bigint, period text, most bigint, is_soft boolean)
language sql immutable as $$
  select * from jsonb_to_recordset(caps) as cap (id text, name text, span bigint, period text, most bigint, "isSoft" boolean)
$$;

-- When use comes back, as a list of [milliseconds since the epoch, the use that is left then]. The last is the end of
-- what is charged now.
create or replace function lintel_release.cap_steps(cap_id text, their_span bigint, their_period text, moment bigint) returns jsonb
language plpgsql as $$
begin
  if their_period is not null then
    return jsonb_build_array(array[
      div(moment + lintel_release.wait_for_room(cap_id, their_span, their_period, null, 0, moment), 1000), 0
    ]);
  end if;
  return to_jsonb(array(
    select jsonb_build_array((used_at + their_span + 999) / 1000, totals[cardinality(totals)] - total)
    from lintel.uses, unnest(moments, totals) as slot (used_at, total)
    where id = cap_id and used_at > moment - their_span
    order by used_at, total
  ) || jsonb_build_array((moment + their_span + 999) / 1000, 0));
end $$;

-- Each bound that leaves less than `wanted`, with its `room`. Every hold counts, expired or not.
create or replace function lintel_release.bounds_below(
  wanted bigint, account uuid, key uuid, today date, its_caps jsonb, allowance_rule jsonb
) returns jsonb
language plpgsql as $$
declare
  moment constant bigint := lintel.clock();
  bounds jsonb := '[]';
  status record;
  cap record;
  due record;
  used bigint;
  held bigint;
begin
  select * into status from lintel_release.credit_status(account, key, today, '-infinity');
  if status.daily_limit - status.used_today < wanted then
    bounds := bounds || jsonb_build_object(
      'outcome', 'daily_limit', 'room', status.daily_limit - status.used_today, 'dailyLimit', status.daily_limit,
      'used', status.used_today, 'resetsAt', (today + 1)::timestamp at time zone 'UTC', 'now', clock_timestamp(),
      'held', (select coalesce(sum(amount), 0) from lintel.holds where account_id = account and key_id = key and day = today)
    );
  end if;

  for cap in select * from lintel_release.listed_caps(its_caps) where not is_soft loop
    used := coalesce((lintel_release.read_uses(array[cap.id], array[cap.span], array[cap.period], moment))[1], 0);
    select coalesce(sum(amount), 0) into held from lintel.holds
    where account_id = account and caps @> jsonb_build_array(jsonb_build_object('id', cap.id));
    continue when greatest(0, cap.most - used - held) >= wanted;
    bounds := bounds || jsonb_build_object(
      'outcome', 'spending_limit', 'room', greatest(0, cap.most - used - held), 'name', cap.name, 'used', used, 'held', held,
      'steps', lintel_release.cap_steps(cap.id, cap.span, cap.period, moment), 'nowMs', moment / 1000
    );
  end loop;

  if status.balance - status.held < wanted then
    due := lintel_release.allowance_due(account, allowance_rule, '-infinity');
    bounds := bounds || jsonb_build_object(
      'outcome', 'low_balance', 'room', status.balance - status.held, 'available', status.balance - status.held,
      'held', status.held, 'renewsAtMs', due.renews_at_ms, 'renewedBalance', due.bought + due.amount, 'nowMs', moment / 1000
    );
  end if;
  return bounds;
end $$;

-- Adds a charge to the use of each cap. Returns the names of those that are not enforced, and that it went past.
create or replace function lintel_release.charge_caps(caps jsonb, charge bigint) returns text[]
language plpgsql as $$
declare
  moment constant bigint := lintel.clock();
  cap record;
  used bigint;
  passed text[];
begin
  for cap in select * from lintel_release.listed_caps(caps) loop
    used := coalesce((lintel_release.read_uses(array[cap.id], array[cap.span], array[cap.period], moment))[1], 0);
    perform lintel_release.add_uses(array[cap.id], array[charge], cap.span, cap.period, moment);
    if cap.is_soft and used + charge > cap.most then
      passed := passed || cap.name;
    end if;
  end loop;
  return passed;
end $$;
