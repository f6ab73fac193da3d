-- A set of test accounts is a community of its own: it sees, answers and votes on its own posts alone, and members never
-- see those. Replies and votes are reached only through their thread or proposal.
create policy fixtures_apart on threads as restrictive to lintel_handler
using ((author_id in (select lintel.fixtures()) is true) = (lintel.account_id() in (select lintel.fixtures())));

create policy fixtures_apart on proposals as restrictive to lintel_handler
using ((author_id in (select lintel.fixtures()) is true) = (lintel.account_id() in (select lintel.fixtures())));
