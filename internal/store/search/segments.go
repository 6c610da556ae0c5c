package search

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
)

// A common term fills a page from the first segment, and a rare one needs them all. So each look-up takes twice as many
// segments as the last, up to a limit.
const (
	maxSegmentsAtOnce = 32
	keyBlocksAtOnce   = 64
)

// segmentReader gives the entries of the segments that have a term in some ranges, the highest number first.
type segmentReader struct {
	tx     pgx.Tx
	ranges []TermRange
	// below is the number down to which the segments have been read.
	below int64
	// unread are the segments that have not been looked up.
	unread []segment
	atOnce int
	// hits are those that have been looked up, but whose keys have not been read.
	hits []blockOfHits
}

type segment struct {
	LastNumber int64
	Orders     int32
	HasTerms   bool
}

// blockOfHits names some entries in one block of keys.
type blockOfHits struct {
	segment int64
	block   int32
	offsets []int32
}

func newSegmentReader(ctx context.Context, tx pgx.Tx, scope Scope, below int64) (segmentReader, error) {
	rows, _ := tx.Query(ctx, `
		select last_number, order_count, has_terms from settlement.search_segments
		where first_number < @below
		  -- No zone is a day away from UTC.
		  and last_received_at > coalesce(nullif(@from, '')::date - 1, '-infinity')::timestamp at time zone 'UTC'
		  and first_received_at < coalesce(nullif(@to, '')::date + 2, 'infinity')::timestamp at time zone 'UTC'
		order by last_number desc`,
		store.Args{"below": below, "from": scope.ReceivedFrom, "to": scope.ReceivedTo})
	unread, err := pgx.CollectRows(rows, pgx.RowToStructByPos[segment])
	r := segmentReader{tx: tx, ranges: scope.Ranges, unread: unread, atOnce: 1}
	r.passToUnread()
	return r, err
}

// passToUnread moves on to just above the next segment.
func (r *segmentReader) passToUnread() {
	r.below = 0
	if len(r.unread) > 0 {
		r.below = r.unread[0].LastNumber + 1
	}
}

func (r *segmentReader) next(ctx context.Context) (entries []Entry, err error) {
	if len(r.hits) == 0 {
		if err := r.lookUp(ctx); err != nil {
			return nil, err
		}
	}
	if len(r.hits) > 0 {
		if entries, err = r.readKeys(ctx); err != nil {
			return nil, err
		}
	}
	if len(r.hits) > 0 {
		r.below = entries[len(entries)-1].Number
	} else {
		r.passToUnread()
	}
	return entries, nil
}

// selectTermBlocks gives the blocks that may have terms of each range: those that end within it, and the next.
const selectTermBlocks = `
	select s.segment, r.n, b.content
	from unnest(@segments::bigint[]) s (segment),
	unnest(@lows::text[], @highs::text[]) with ordinality r (low, high, n),
	lateral (
		select content from settlement.search_terms
		where segment = s.segment and last_term > r.low and last_term < r.high
		union all (
			select content from settlement.search_terms
			where segment = s.segment and last_term > r.high
			order by last_term, block limit 1)
		offset 0) b`

// lookUp finds the hits of the next few segments. In one that has no terms, every entry is a hit.
func (r *segmentReader) lookUp(ctx context.Context) error {
	group := r.unread[:min(len(r.unread), r.atOnce)]
	r.unread = r.unread[len(group):]
	r.atOnce = min(2*r.atOnce, maxSegmentsAtOnce)

	isHit := map[int64][]bool{}
	var segments []int64
	for _, s := range group {
		isHit[s.LastNumber] = slices.Repeat([]bool{!s.HasTerms}, int(s.Orders))
		segments = append(segments, s.LastNumber)
	}
	var lows, highs []string
	for _, terms := range r.ranges {
		lows, highs = append(lows, terms.from), append(highs, terms.to)
	}
	rows, _ := r.tx.Query(ctx, selectTermBlocks, store.Args{"segments": segments, "lows": lows, "highs": highs})
	var segment int64
	var n int
	var block []byte
	_, err := pgx.ForEachRow(rows, []any{&segment, &n, &block}, func() error {
		return markHits(block, r.ranges[n-1], isHit[segment])
	})
	for _, segment := range segments {
		places := isHit[segment]
		for place := len(places) - 1; place >= 0; place-- {
			if places[place] {
				r.addHit(segment, int32(place))
			}
		}
	}
	return err
}

func (r *segmentReader) addHit(segment int64, place int32) {
	block := place / keysPerBlock
	if n := len(r.hits); n == 0 || r.hits[n-1].segment != segment || r.hits[n-1].block != block {
		r.hits = append(r.hits, blockOfHits{segment: segment, block: block})
	}
	last := &r.hits[len(r.hits)-1]
	last.offsets = append(last.offsets, place%keysPerBlock)
}

// readKeys gives the entries of the next few blocks of hits.
func (r *segmentReader) readKeys(ctx context.Context) (entries []Entry, err error) {
	hits := r.hits[:min(len(r.hits), keyBlocksAtOnce)]
	r.hits = r.hits[len(hits):]
	segments, numbers := make([]int64, len(hits)), make([]int32, len(hits))
	for i, hit := range hits {
		segments[i], numbers[i] = hit.segment, hit.block
	}
	blocks, err := readKeyBlocks(ctx, r.tx, `
		select b.content
		from unnest(@segments::bigint[], @blocks::int[]) with ordinality k (segment, block, n),
		lateral (select * from settlement.search_keys where (segment, block) = (k.segment, k.block) limit 1) b
		order by k.n`,
		store.Args{"segments": segments, "blocks": numbers})
	if err != nil {
		return nil, err
	}
	if len(blocks) != len(hits) {
		return nil, errDamagedBlock
	}
	for i, hit := range hits {
		for _, offset := range hit.offsets {
			if int(offset) >= len(blocks[i]) {
				return nil, errDamagedBlock
			}
			entries = append(entries, blocks[i][offset])
		}
	}
	return entries, nil
}
