-- Takes one use, which was admitted at `admitted`, out of each of these buckets again.
create or replace function lintel_release.give_back(
  owners text[], ids text[], spans bigint[], periods text[], rates bigint[], admitted bigint
) returns void
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  moment bigint;
begin
  perform lintel_release.lock_all(owners);
  moment := lintel.clock();
  for bucket in 1 .. cardinality(ids) loop
    if periods[bucket] = 'bucket' then
      -- Less what has flowed back since, which a full bucket would have lost.
      update lintel.token_buckets set debt = greatest(0, debt - greatest(0, span - (moment - admitted)::numeric * rates[bucket]))
      where id = ids[bucket];
    elsif admitted > lintel_release.forgotten_at(spans[bucket], periods[bucket], moment) then
      update lintel.uses set totals = array(
        select total - (at >= admitted)::integer from unnest(moments, totals) as slot (at, total)
      )
      where id = ids[bucket];
    end if;
  end loop;
end $$;
