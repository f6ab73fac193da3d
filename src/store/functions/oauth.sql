-- Notes on a grant or a consent are rows of lintel.oauth_records, one of each kind.
create or replace function lintel_release.note_address(kind text, subject bytea) returns bytea
language sql stable
return sha256(convert_to(kind, 'UTF8') || subject);

create or replace function lintel_release.note_scopes(app_id uuid, kind text, scopes text[]) returns void
language plpgsql as $$
begin
  insert into lintel.oauth_records (hash, model, payload, key_id)
  values (lintel_release.note_address(kind, uuid_send(app_id)), kind, to_json(scopes)::text, app_id)
  on conflict (hash) do update set payload = excluded.payload;
end $$;

-- Null if there is no such note.
create or replace function lintel_release.noted_scopes(app_id uuid, kind text) returns text[]
language plpgsql stable as $$
begin
  return (
    select array(select json_array_elements_text(payload::json)) from lintel.oauth_records
    where hash = lintel_release.note_address(kind, uuid_send(app_id))
  );
end $$;

-- Finds, makes or revives an app's grant, and returns its id. One that is made or revived has no tokens, so it can have
-- the scopes `allowed` at once. For an outside issuer's token, `issued_at` is not null: a grant in force then gains those
-- scopes too, unless an operator has set its scopes, and the result is null for a token from before a disconnection.
create or replace function lintel_release.connect_app(
  account uuid, user_name text, client text, app_name text, allowed text[], first_limit bigint, issued_at timestamptz
) returns uuid
language plpgsql as $$
declare
  app lintel.keys;
  ended_at timestamptz;
  at_most text[];
  new_scopes text[];
begin
  perform lintel_release.lock_all(array['apps ' || account]);
  select * into app from lintel.keys
  where account_id = account and client_id = client and coalesce(user_id, '') = coalesce(user_name, '')
  for no key update;
  if not found then
    insert into lintel.keys (account_id, kind, user_id, client_id, name, scopes, daily_credits)
    values (account, 'grant', user_name, client, app_name, allowed, first_limit)
    returning * into app;
    return app.id;
  end if;

  ended_at := least(app.revoked_at, case when app.expires_at <= now() then app.expires_at end);
  if issued_at <= greatest(ended_at, app.disconnected_at) then
    return null;
  end if;
  if ended_at is not null then
    delete from lintel.oauth_records where key_id = app.id and model <> 'Ceiling';
    delete from lintel.tokens where key_id = app.id;
  end if;

  if issued_at is not null then
    at_most := lintel_release.noted_scopes(app.id, 'Ceiling');
  end if;
  new_scopes := case
    when at_most is not null then array(select unnest(app.scopes) intersect select unnest(at_most) order by 1)
    when ended_at is not null then array(select unnest(allowed) order by 1)
    when issued_at is not null then array(select unnest(app.scopes) union select unnest(allowed) order by 1)
    else app.scopes
  end;
  -- Only a real change is written: each one sends every instance back to look the grant's tokens up.
  if ended_at is not null or not (new_scopes @> app.scopes and new_scopes <@ app.scopes) then
    update lintel.keys set
      name = app_name,
      scopes = new_scopes,
      revoked_at = null,
      expires_at = case when expires_at > now() then expires_at end,
      disconnected_at = greatest(ended_at, disconnected_at)
    where id = app.id;
  end if;
  return app.id;
end $$;

-- Ends one consent with its tokens. The app counts as disconnected once it has no other.
create or replace function lintel_release.end_consent(consent_hash bytea) returns void
language plpgsql as $$
declare
  app uuid;
begin
  select id into app from lintel.keys
  where id = (select key_id from lintel.oauth_records where hash = consent_hash)
  for no key update;
  if not exists (
    select from lintel.oauth_records
    where key_id = app and expires_at > now() and hash <> consent_hash and consent is distinct from consent_hash
  ) then
    update lintel.keys set revoked_at = now() where id = app and revoked_at is null;
    -- They are dead, and stay until they are swept or the app connects again, to say whose they were.
    update lintel.tokens set consent = null, expires_at = least(expires_at, now()) where key_id = app and consent = consent_hash;
  end if;
  delete from lintel.oauth_records where hash = consent_hash;
end $$;
