-- What the shop owes its sellers. Add a row, and go-shop has it paid.
create table payouts (
    id       uuid primary key default gen_random_uuid(),
    invoice  text not null,
    payer    text not null,
    seller   text not null,
    amount   numeric not null,
    currency text not null,
    -- Set once settlebatch has answered. Until then the payout is sent again and again, which is safe.
    accepted boolean not null default false
);
create index payouts_to_send on payouts (id) where not accepted;

-- Where each attempt at a payment stands. Only events write it.
create table shop_ledger (
    payer    text not null,
    id       text not null,
    attempt  integer not null,
    invoice  text,
    amount   numeric not null,
    currency text not null,
    status   text not null,
    batch_id text,
    -- These say which batch takes the order. Only a pending one has a position.
    schedule text not null,
    position text collate "C",
    primary key (payer, id, attempt)
);
create index shop_ledger_pending on shop_ledger (payer, schedule, currency, position) where status = 'PENDING';
create index shop_ledger_batch on shop_ledger (batch_id) where batch_id is not null;

-- Where to read on. It commits with the ledger, so each event takes effect once.
create table shop_cursor (after text not null, events_taken bigint not null);
insert into shop_cursor values ('0', 0);
