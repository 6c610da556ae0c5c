package local

// ShiftableClock is SQL that replaces a database's two clocks with ones that are ahead by public.clock_shift. Each
// database has its own catalog, and the planner puts the body of a simple SQL function in place of each call, even in
// defaults and constraints that exist already. It needs a superuser.
const ShiftableClock = `
	create table public.clock_shift as select interval '0' as shift;
	create function public.clock_shift() returns interval language sql stable
		return (select shift from public.clock_shift);
	create function public.real_clock() returns timestamptz language internal volatile as 'clock_timestamp';
	create or replace function pg_catalog.clock_timestamp() returns timestamptz language sql volatile
		return public.real_clock() + public.clock_shift();
	create or replace function pg_catalog.now() returns timestamptz language sql stable
		return transaction_timestamp() + public.clock_shift()`

// RealClock is SQL that undoes ShiftableClock, so that reading the time costs what it always does.
const RealClock = `
	create or replace function pg_catalog.clock_timestamp() returns timestamptz
		language internal volatile strict parallel safe as 'clock_timestamp';
	create or replace function pg_catalog.now() returns timestamptz
		language internal stable strict parallel safe as 'now'`
