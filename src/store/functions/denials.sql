-- Why a token is not in lintel.live_tokens, and whose it is. Null for one that works or is not stored.
create or replace function lintel_release.denial_of(token_hash bytea) returns json
language plpgsql stable as $$
begin
  return (
    select json_build_object('reason', reason, 'caller', json_build_object('accountId', account.id, 'keyId', key.id))
    from lintel.tokens token
    join lintel.keys key on key.id = token.key_id
    join lintel.accounts account on account.id = key.account_id,
    lateral (
      select case
        when key.revoked_at is not null then 'revoked'
        when key.expires_at <= now() then 'expired'
        when not account.verified then 'suspended'
        when token.expires_at <= now() then 'token_expired'
      end
    ) found (reason)
    where token.hash = token_hash and reason is not null
  );
end $$;
