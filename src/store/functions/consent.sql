-- What a person's answer does to an app's grant. What narrows it holds at once. What widens it waits in a note until
-- the app has its tokens, since the app's earlier tokens would gain it too and the answer can still be taken back.
-- An instance that knows nothing of these notes gives less than was allowed, never more.

-- Keeps the answer to a request, in place of the Allow `earlier` if that is not null. False if another answer came
-- first, or if the app has collected the tokens of the earlier one.
create or replace function lintel_release.keep_answer(
  address bytea, answer text, kept_until timestamptz, earlier text, earlier_consent bytea
) returns boolean
language plpgsql as $$
declare
  is_in_force boolean;
begin
  if earlier is null then
    insert into lintel.oauth_records (hash, model, payload, expires_at) values (address, 'Answer', answer, kept_until)
    on conflict (hash) do nothing;
    return found;
  end if;

  -- widen_app takes this lock too, so a consent that is ended here has widened nothing.
  select least(revoked_at, expires_at, 'infinity') > now() into is_in_force from lintel.keys
  where id = (select key_id from lintel.oauth_records where hash = earlier_consent)
  for no key update;
  update lintel.oauth_records set payload = answer
  where hash = address and payload = earlier
    and not exists (select from lintel.oauth_records where consent = earlier_consent and model = 'RefreshToken' and is_in_force);
  if not found then
    return false;
  end if;
  perform lintel_release.end_consent(earlier_consent);
  return true;
end $$;

-- Adds `declined` to the scopes that a person has refused an app, and takes `accepted` out of them.
create or replace function lintel_release.note_refusals(app_id uuid, declined text[], accepted text[]) returns void
language plpgsql as $$
begin
  perform from lintel.keys where id = app_id for no key update;
  perform lintel_release.note_scopes(app_id, 'Refusals', array(
    select unnest(lintel_release.noted_scopes(app_id, 'Refusals') || declined) except select unnest(accepted)
  ));
end $$;

-- With the scopes that they imply. `implications` has a list for each scope.
create or replace function lintel_release.with_implied(scopes text[], implications jsonb) returns text[]
language sql immutable
return scopes || array(select jsonb_array_elements_text(implications -> scope) from unnest(scopes) scope);

-- Of the scopes `asked`, the grant is to have those `allowed`; its others stay.
create or replace function lintel_release.allow_app(
  app_id uuid, consent_hash bytea, waits_until timestamptz, app_name text,
  asked text[], allowed text[], declined text[], implications jsonb, sets_limit boolean, daily_limit bigint
) returns void
language plpgsql as $$
declare
  app lintel.keys;
  covered constant text[] := lintel_release.with_implied(allowed, implications);
  kept text[];
  lowers boolean;
begin
  select * into app from lintel.keys where id = app_id for no key update;
  perform lintel_release.note_refusals(app_id, declined, covered);
  kept := array(
    select scope from unnest(app.scopes) scope where scope <> all(asked) or scope = any(covered)
    union select scope from unnest(allowed) scope where scope = any(lintel_release.with_implied(app.scopes, implications))
    order by 1
  );
  lowers := sets_limit and daily_limit is not null and coalesce(daily_limit <= app.daily_credits, true);
  if lowers or not (kept @> app.scopes and kept <@ app.scopes) then
    update lintel.keys
    set name = app_name, scopes = kept, daily_credits = case when lowers then daily_limit else daily_credits end
    where id = app_id;
  end if;

  -- The last word on the limit is this one, even if it is to leave the limit as it is.
  delete from lintel.oauth_records where key_id = app_id and model = 'HigherLimit';
  insert into lintel.oauth_records (hash, model, payload, key_id, consent, expires_at)
  select lintel_release.note_address(kind, consent_hash), kind, change::text, app_id, consent_hash, waits_until
  from (values
    ('WiderScopes', jsonb_build_object('from', kept, 'to', allowed), not kept @> allowed),
    ('HigherLimit', jsonb_build_object('from', app.daily_credits, 'to', daily_limit), sets_limit and not lowers)
  ) note (kind, change, is_needed)
  where is_needed;
end $$;

-- Gives a grant what waited for this consent's tokens, unless somebody has narrowed it or changed its limit since.
create or replace function lintel_release.widen_app(consent_hash bytea) returns void
language plpgsql as $$
declare
  of_scopes constant bytea := lintel_release.note_address('WiderScopes', consent_hash);
  of_limit constant bytea := lintel_release.note_address('HigherLimit', consent_hash);
  app lintel.keys;
  change jsonb;
begin
  select * into app from lintel.keys
  where id = (select key_id from lintel.oauth_records where hash in (of_scopes, of_limit) limit 1)
  for no key update;
  if not found then
    return;
  end if;

  delete from lintel.oauth_records where hash = of_scopes and expires_at > now() returning payload::jsonb into change;
  if to_jsonb(app.scopes) @> (change -> 'from') then
    update lintel.keys set scopes = array(
      (select jsonb_array_elements_text(change -> 'to') except select unnest(lintel_release.noted_scopes(app.id, 'Refusals')))
      union select unnest(app.scopes) order by 1
    )
    where id = app.id;
  end if;

  delete from lintel.oauth_records where hash = of_limit and expires_at > now() returning payload::jsonb into change;
  if app.daily_credits = (change ->> 'from')::bigint then
    update lintel.keys set daily_credits = (change ->> 'to')::bigint where id = app.id;
  end if;
end $$;

-- Before somebody sets a grant's scopes (unless `new_scopes` is null) or its limit, so that no earlier Allow and no
-- outside issuer's token undoes it.
create or replace function lintel_release.overrule_app(app_id uuid, new_scopes text[], sets_limit boolean) returns void
language plpgsql as $$
begin
  perform from lintel.keys where id = app_id and kind = 'grant' for no key update;
  if not found then
    return;
  end if;
  delete from lintel.oauth_records
  where key_id = app_id and (model = 'WiderScopes' and new_scopes is not null or model = 'HigherLimit' and sets_limit);
  if new_scopes is not null then
    perform lintel_release.note_scopes(app_id, 'Ceiling', new_scopes);
  end if;
end $$;
