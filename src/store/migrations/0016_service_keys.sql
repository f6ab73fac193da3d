-- A key that the service's `authenticate` vouches for has a row here too, so that limits, credits, the audit trail and
-- revocation have one implementation.
alter table lintel.keys
  add service_key text, -- the service's id for it, or empty where that would give the token away. Null for Lintel's own
  add has_set_scopes boolean not null default false; -- an operator set them, so they no longer follow the answers

create or replace trigger epoch_update after update on lintel.keys for each row when (
  old.revoked_at is null and (
    old.id is distinct from new.id
    or old.account_id is distinct from new.account_id
    or old.kind is distinct from new.kind
    or old.user_id is distinct from new.user_id
    or old.scopes is distinct from new.scopes
    or old.expires_at is distinct from new.expires_at
    or old.revoked_at is distinct from new.revoked_at
    or old.service_key is distinct from new.service_key
  )
) execute function lintel.move_epoch();
alter table lintel.keys enable always trigger epoch_update;

-- As before, but the tokens of such a key have scopes of their own, as an app's do.
create or replace view lintel.live_tokens as
select
  token.hash,
  key.revision + account.revision as revision,
  key.id as key_id,
  key.user_id,
  case
    when token.scopes is null then key.scopes
    else array(select unnest(token.scopes) intersect select unnest(key.scopes))
  end as scopes,
  account.id as account_id,
  account.name as account_name,
  account.external_id,
  account.plan,
  least(key.expires_at, token.expires_at, 'infinity') as expires_at,
  case
    when key.kind = 'grant' or key.service_key is not null
    then json_build_array(coalesce(token.scopes, key.scopes), key.scopes)
  end as app_scopes
from lintel.tokens token
join lintel.keys key on key.id = token.key_id
join lintel.accounts account on account.id = key.account_id
where account.verified
  and key.revoked_at is null
  and (key.expires_at is null or key.expires_at > now())
  and (token.expires_at is null or token.expires_at > now());
