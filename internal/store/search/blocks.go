package search

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// This file has the bytes of a segment's blocks. As arrays, which PostgreSQL would compress, they took twice the room.
// A block is a series of numbers and texts. A number is a uvarint, and a text is its length and then its bytes.

// A look-up reads a block of terms in each segment, and a block of keys for each order that it finds. These sizes keep
// a usual block within its row. Stored places depend on keysPerBlock.
const (
	keysPerBlock      = 96
	bytesPerTermBlock = 1500
)

var errDamagedBlock = errors.New("a block of the search index is damaged")

func appendText(block []byte, text string) []byte {
	return append(binary.AppendUvarint(block, uint64(len(text))), text...)
}

// blockReader gives zero values once it has found the block damaged.
type blockReader struct {
	rest []byte
	err  error
}

func (r *blockReader) hasMore() bool { return r.err == nil && len(r.rest) > 0 }

func (r *blockReader) number() uint64 {
	number, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.err = errDamagedBlock
		return 0
	}
	r.rest = r.rest[size:]
	return number
}

func (r *blockReader) text() []byte {
	length := r.number()
	if length > uint64(len(r.rest)) {
		r.err = errDamagedBlock
		return nil
	}
	text := r.rest[:length]
	r.rest = r.rest[length:]
	return text
}

type placedTerm struct {
	term  string
	place int32
}

type termBlock struct {
	lastTerm string
	content  []byte
}

// packTerms takes terms in order. It writes each as the number of bytes that it shares with the one before, the rest of
// it, and its place.
func packTerms(terms []placedTerm) (blocks []termBlock) {
	var block termBlock
	for i, t := range terms {
		shared := 0
		for shared < min(len(t.term), len(block.lastTerm)) && t.term[shared] == block.lastTerm[shared] {
			shared++
		}
		block.content = binary.AppendUvarint(block.content, uint64(shared))
		block.content = appendText(block.content, t.term[shared:])
		block.content = binary.AppendUvarint(block.content, uint64(t.place))
		block.lastTerm = t.term
		if len(block.content) >= bytesPerTermBlock || i == len(terms)-1 {
			blocks = append(blocks, block)
			block = termBlock{}
		}
	}
	return blocks
}

// markHits sets isHit at the place of each of the block's terms that is in the range.
func markHits(block []byte, terms TermRange, isHit []bool) error {
	r := blockReader{rest: block}
	var term []byte
	for r.hasMore() {
		shared, rest, place := r.number(), r.text(), r.number()
		if shared > uint64(len(term)) || place >= uint64(len(isHit)) {
			return errDamagedBlock
		}
		term = append(term[:shared], rest...)
		if string(term) > terms.to {
			break
		}
		if string(term) > terms.from {
			isHit[place] = true
		}
	}
	return r.err
}

// packKeys takes entries in order. It writes each as the step from the number before, the attempt, the payer and the
// id, and compresses each block.
func packKeys(entries []Entry) (blocks [][]byte, err error) {
	compressor, err := flate.NewWriter(nil, flate.BestSpeed)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(entries, keysPerBlock) {
		var plain []byte
		var before int64
		for _, e := range some {
			plain = binary.AppendUvarint(plain, uint64(e.Number-before))
			plain = binary.AppendUvarint(plain, uint64(e.Attempt))
			plain = appendText(appendText(plain, e.Payer), e.ID)
			before = e.Number
		}
		var packed bytes.Buffer
		compressor.Reset(&packed)
		_, err := compressor.Write(plain)
		if err := errors.Join(err, compressor.Close()); err != nil {
			return nil, err
		}
		blocks = append(blocks, packed.Bytes())
	}
	return blocks, nil
}

// unpackKeys gives the entries of each block.
func unpackKeys(blocks [][]byte) ([][]Entry, error) {
	decompressor := flate.NewReader(bytes.NewReader(nil))
	var plain bytes.Buffer
	entries := make([][]Entry, len(blocks))
	for i, block := range blocks {
		plain.Reset()
		err := decompressor.(flate.Resetter).Reset(bytes.NewReader(block), nil)
		if err == nil {
			_, err = io.Copy(&plain, decompressor)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errDamagedBlock, err)
		}
		r := blockReader{rest: plain.Bytes()}
		entries[i] = make([]Entry, 0, keysPerBlock)
		for e := (Entry{}); r.hasMore(); {
			e.Number += int64(r.number())
			e.Attempt, e.Payer, e.ID = int(r.number()), string(r.text()), string(r.text())
			entries[i] = append(entries[i], e)
		}
		if r.err != nil {
			return nil, r.err
		}
	}
	return entries, nil
}
