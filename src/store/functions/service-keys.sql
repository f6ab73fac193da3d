-- Writes down what the service's `authenticate` said of a token, where `identify` finds it like any other. Only a real
-- change is written, since each moves the epoch, and nothing that an operator did is undone.
--
-- Returns whether there is such an account, and why the token does not work, if it does not.
create or replace function lintel_release.record_service_token(
  token_hash bytea, account_external_id text, new_plan text, key_name text, shown_name text, user_name text, allowed text[],
  first_limit bigint, out has_account boolean, out denial json
)
language plpgsql as $$
declare
  -- Longer than any `recheck`. It only says when an idle token's row may go: each instance asks the service for itself.
  lifetime constant interval := '4 days';
  account uuid;
  vouched uuid;
  held text[];
begin
  select id into account from lintel.accounts where external_id = account_external_id for key share;
  has_account := found;
  if not has_account then
    return;
  end if;
  perform lintel_release.lock_all(array['service keys ' || account]);
  update lintel.accounts set plan = new_plan where id = account and new_plan is not null and plan is distinct from new_plan;

  vouched := encode(substr(sha256(uuid_send(account) || convert_to(key_name, 'UTF8')), 1, 16), 'hex');
  insert into lintel.keys (id, account_id, service_key, user_id, name, scopes, daily_credits)
  values (vouched, account, shown_name, user_name, coalesce(nullif(shown_name, ''), 'Key'), allowed, first_limit)
  on conflict do nothing;

  insert into lintel.tokens as stored (hash, key_id, scopes, expires_at)
  values (token_hash, vouched, allowed, now() + lifetime)
  on conflict (hash) do update set key_id = excluded.key_id, scopes = excluded.scopes, expires_at = excluded.expires_at
  where (stored.key_id, stored.scopes) <> (excluded.key_id, excluded.scopes) or stored.expires_at < now() + lifetime / 2;

  held := array(
    select distinct unnest(scopes) from lintel.tokens where key_id = vouched and expires_at > now() order by 1
  );
  update lintel.keys set user_id = user_name, scopes = case when has_set_scopes then scopes else held end
  where id = vouched and revoked_at is null
    and (user_id is distinct from user_name or not (has_set_scopes or scopes @> held and scopes <@ held));

  denial := lintel_release.denial_of(token_hash);
end $$;

-- A new token's key exchange was taken before the service was asked, and must not be taken again.
create or replace function lintel_release.know_token(token_hash bytea, from_address text, remember bigint) returns void
language plpgsql as $$
begin
  insert into lintel.known_tokens values (from_address, token_hash, lintel_release.known_until(lintel.clock(), remember))
  on conflict (address, hash) do update set expiry = excluded.expiry;
end $$;
