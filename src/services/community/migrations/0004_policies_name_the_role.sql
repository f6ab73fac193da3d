-- A policy for everyone would give these rows to any other role that is granted the table.
alter policy anyone_reads on threads to lintel_handler;
alter policy author_starts on threads to lintel_handler;
alter policy trigger_decides on threads to lintel_handler;
alter policy anyone_reads on replies to lintel_handler;
alter policy author_replies on replies to lintel_handler;
alter policy anyone_reads on proposals to lintel_handler;
alter policy author_opens on proposals to lintel_handler;
alter policy own_vote on votes to lintel_handler;
