-- What each example consumer writes. The inbox comes from `settlebatch migrate --inbox-only`.
-- There is no key on purpose: only the inbox keeps an order from being posted twice.
create table ledger (
    consumer_group text not null,
    batch_id       text not null,
    order_id       text not null,
    attempt        integer not null,
    payee          text not null,
    amount         numeric not null,
    currency       text not null
);
