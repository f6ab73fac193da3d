-- What is left of an allowance is the plan's amount less what was spent of it in this period. Readers work that out, and
-- whoever needs the ledger to agree writes the difference, so nothing runs when a period ends or a plan changes.
-- `rule` is {period, amount, firstPlan}, where the amount is a number or one by plan. It is null in a spec without one.

-- All null for an anonymous caller, who has no balance.
create or replace function lintel_release.allowance_due(
  account uuid, rule jsonb, live_after timestamptz default now(),
  out bought bigint, out remaining bigint, out amount bigint, out of_plan text, out renews_at_ms bigint,
  out stored_remaining bigint, out since timestamptz, out is_new_period boolean
)
language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  moment constant bigint := lintel.clock();
  stored lintel.balances;
  held bigint;
begin
  select * into stored from lintel.balances where account_id = account;
  if not found then
    return;
  end if;
  bought := stored.balance - stored.allowance;
  stored_remaining := stored.allowance;

  if jsonb_typeof(rule -> 'amount') = 'object' then
    select case when rule -> 'amount' ? plan then plan else rule ->> 'firstPlan' end into of_plan
    from lintel.accounts where id = account;
  end if;
  amount := coalesce(case when of_plan is null then rule -> 'amount' else rule -> 'amount' -> of_plan end, '0');

  since := lintel_release.period_start(rule ->> 'period', moment) at time zone 'UTC';
  renews_at_ms := lintel_release.period_end(rule ->> 'period', moment) / 1000;
  is_new_period := rule is not null and since > coalesce(stored.allowance_since, '-infinity');
  if not is_new_period then
    since := stored.allowance_since;
  end if;

  remaining := greatest(0, amount - case when is_new_period then 0 else stored.allowance_spent end);
  if remaining < stored.allowance then
    -- What running calls hold stays until they end, so that they can pay, and not with bought credits.
    select coalesce(sum(holds.amount), 0) into held from lintel.holds where account_id = account and expires_at > live_after;
    remaining := greatest(remaining, least(stored.allowance, held));
  end if;
  remaining := least(remaining, 9007199254740991 - bought);
end $$;

-- Brings the ledger up to date. It takes the balance's lock only if there is something to write.
create or replace function lintel_release.renew_allowance(account uuid, rule jsonb) returns void
language plpgsql as $$
declare
  due record := lintel_release.allowance_due(account, rule, '-infinity');
  kept bigint;
  entry bigint;
  ended_since timestamptz;
begin
  if due.remaining is not distinct from due.stored_remaining and not coalesce(due.is_new_period and due.remaining > 0, false) then
    return;
  end if;
  perform from lintel.balances where account_id = account for no key update;
  due := lintel_release.allowance_due(account, rule, '-infinity');

  kept := case when due.is_new_period then 0 else least(due.stored_remaining, due.remaining) end;
  -- Each has the order that keeps the allowance within the balance.
  if kept < due.stored_remaining then
    update lintel.balances set allowance = kept where account_id = account returning allowance_since into ended_since;
    insert into lintel.ledger (account_id, kind, amount) values (account, 'expiry', kept - due.stored_remaining)
    returning id into entry;
    insert into lintel.allowance_parts values (account, entry, kept - due.stored_remaining, ended_since);
  end if;
  if kept < due.remaining then
    insert into lintel.ledger (account_id, kind, amount, note) values (account, 'allowance', due.remaining - kept, due.of_plan)
    returning id into entry;
    insert into lintel.allowance_parts values (account, entry, due.remaining - kept, due.since);
    update lintel.balances
    set allowance = due.remaining, allowance_since = due.since, allowance_spent = case when due.is_new_period then 0 else allowance_spent end
    where account_id = account;
  end if;
end $$;
