package bank

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/store"
)

// FileTimeout is how long the transaction that reads some files may take.
const FileTimeout = 15 * time.Minute

// Reading is some files to take in together.
type Reading struct {
	Files []bankfile.File
	Actor string
	// Payer may be empty. If set, an order's id with no batch beside it is taken to be that payer's.
	Payer string
	// Trial says that the caller will roll the transaction back. The outcome then lists the entries too.
	Trial bool
}

// Read stores what the files say, and saves what follows from it. A file that the book has read before adds nothing.
func Read(ctx context.Context, tx pgx.Tx, given Reading) (Outcome, error) {
	r, err := beginReview(ctx, tx, given.Actor, given.Trial)
	if err != nil {
		return Outcome{}, err
	}
	participants, err := store.ListParticipants(ctx, tx)
	if err != nil {
		return Outcome{}, err
	}
	in := intake{review: r, payer: given.Payer, directory: newDirectory(participants)}
	for _, f := range given.Files {
		if f.IsEmpty() {
			continue
		}
		if err := in.addFile(ctx, f); err != nil {
			return Outcome{}, fmt.Errorf("%s: %w", f.Name, err)
		}
	}

	var changes OrderChanges
	if len(in.newFiles) > 0 {
		var names []string
		for _, f := range in.newFiles {
			names = append(names, f.Name)
		}
		r.cause = nameSome(names)
		if changes, err = r.run(ctx); err != nil {
			return Outcome{}, err
		}
	}
	return in.outcome(ctx, changes)
}

// intake stores files as evidence, and tells a review what they touch.
type intake struct {
	*review
	payer string
	directory
	// fileIDs has every file, and newFiles those that had not been read before.
	fileIDs  []int64
	newFiles []NewFile
	notices  ChangeNotices
	// reports has one for each new file, and readBefore one for each of the others.
	reports     []FileReport
	readBefore  []KnownFile
	newStatuses []*status
}

// readStatement is a statement of a file, as evidence.
type readStatement struct {
	*statement
	entries []*entry
}

func (in *intake) addFile(ctx context.Context, f bankfile.File) error {
	var statuses []*status
	for _, a := range f.Answers {
		statuses = append(statuses, newStatus(a))
	}
	statements, digests, err := convertFile(f, statuses)
	if err != nil {
		return err
	}
	fileID, err := store.FindBankFile(ctx, in.tx, digests)
	if err == nil {
		in.fileIDs = append(in.fileIDs, fileID)
		in.noteReadBefore(f.Name, fileID)
		return nil
	}
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if fileID, err = store.AddBankFile(ctx, in.tx, digests, f.Name); err != nil {
		return err
	}
	in.fileIDs = append(in.fileIDs, fileID)
	in.newFiles = append(in.newFiles, NewFile{Name: f.Name, HasStatuses: len(statuses) > 0})
	in.reports = append(in.reports, newFileReport(fileID, f))
	in.firstNewFileID = cmp.Or(in.firstNewFileID, fileID)

	for i, a := range f.Answers {
		statuses[i].Created = parseCreated(a.Created)
	}
	from := source{fileID: fileID, fileName: f.Name, readAt: in.now}
	if err := in.addStatuses(ctx, from, statuses); err != nil {
		return err
	}
	for i, s := range statements {
		if err := in.addStatement(ctx, from, s, f.Statements[i]); err != nil {
			return err
		}
	}
	return nil
}

func convertFile(f bankfile.File, statuses []*status) (all []readStatement, digests store.FileDigests, err error) {
	var statementDigests []string
	for i, given := range f.Statements {
		entries := newEntries(given)
		s := readStatement{statement: newStatement(given, f.Summaries[i], entries), entries: entries}
		digest, err := statementDigest(s.statement, entries)
		if err != nil {
			return nil, digests, err
		}
		// An envelope may have the very same statement twice.
		if slices.Contains(statementDigests, digest) {
			s.entries = nil
		}
		for _, e := range entries {
			e.Statement = digest
			e.placeIn(given)
		}
		all = append(all, s)
		statementDigests = append(statementDigests, digest)
	}
	if len(statuses) > 0 {
		digests.Content, err = reportDigest(f.Answers, statuses)
	} else {
		digests.Content, err = digestOf(statementDigests)
	}
	if err != nil {
		return nil, digests, err
	}
	if len(statuses) > 0 && statuses[0].ACH != nil {
		// The first release read no ACH file, and its digest leaves out most of what tells two of them apart.
		digests.FirstRelease = digests.Content
		return all, digests, nil
	}
	digests.FirstRelease, err = firstReleaseDigest(f)
	return all, digests, err
}

func (in *intake) newMatcher(account string) *matcher {
	return &matcher{
		batches:   in.batches,
		account:   account,
		payer:     in.payer,
		owners:    in.ownersOf(account),
		directory: in.directory,
		byOrderID: map[string][]target{},
		byUETR:    map[string]target{},
	}
}

func (in *intake) addStatuses(ctx context.Context, from source, statuses []*status) error {
	if len(statuses) == 0 {
		return nil
	}
	m := in.newMatcher("")
	if err := m.prepareStatuses(ctx, statuses); err != nil {
		return err
	}
	firstID, err := in.reserveIDs(ctx, len(statuses))
	if err != nil {
		return err
	}
	var links []store.EvidenceLink
	for i, s := range statuses {
		s.source = from
		s.id = firstID + int64(i)
		m.readStatus(s)
		links = appendLinks(links, s.id, s.Reading)
		in.statuses[s.id] = s
		in.touched[s.id] = true
	}
	in.newStatuses = append(in.newStatuses, statuses...)
	row := func(i int) (store.NewEvidence, error) { return statuses[i].row() }
	if err := store.AddEvidence(ctx, in.tx, len(statuses), row); err != nil {
		return err
	}
	if err := in.noteChanges(ctx, statuses); err != nil {
		return err
	}
	return store.LinkEvidence(ctx, in.tx, links)
}

func (in *intake) addStatement(ctx context.Context, from source, s readStatement, given iso20022.Statement) error {
	given.Account = in.completeAccount(s, given)
	m := in.newMatcher(iso20022.Compact(given.Account))
	s.Payers = m.likelyPayers()
	if err := in.storeStatement(ctx, from, s.statement, chainOf(given, in.payer)); err != nil {
		return err
	}
	if len(s.entries) == 0 {
		return nil
	}
	if err := in.markUnused(ctx, s, given); err != nil {
		return err
	}
	if err := m.prepare(ctx, in.questionsOf(s.entries)); err != nil {
		return err
	}
	if err := m.loadCompanyBatches(ctx, s.entries); err != nil {
		return err
	}
	firstID, err := in.reserveIDs(ctx, len(s.entries))
	if err != nil {
		return err
	}
	var links []store.EvidenceLink
	for i, e := range s.entries {
		e.source = from
		e.id = firstID + int64(i)
		e.Payers = s.Payers
		m.readEntry(e)
		for _, mv := range e.movements() {
			links = appendLinks(links, e.id, mv.Reading)
		}
		in.entries[e.id] = e
		in.touched[e.id] = true
	}
	in.newEntries = append(in.newEntries, s.entries...)
	row := func(i int) (store.NewEvidence, error) { return s.entries[i].row() }
	if err := store.AddEvidence(ctx, in.tx, len(s.entries), row); err != nil {
		return err
	}
	return store.LinkEvidence(ctx, in.tx, links)
}

// markUnused marks the entries of a statement that doesn't balance, and those that the first release has counted.
func (in *intake) markUnused(ctx context.Context, s readStatement, given iso20022.Statement) error {
	if s.Difference != "" {
		for _, e := range s.entries {
			if e.Unused == "" {
				e.Unused = inUnbalanced
			}
		}
		return nil
	}
	digests, err := firstReleaseEntryDigests(given)
	if err != nil {
		return err
	}
	isNil := func(digest []byte) bool { return digest == nil }
	counted, err := store.AddBankEntries(ctx, in.tx, slices.DeleteFunc(slices.Clone(digests), isNil))
	if err != nil {
		return err
	}
	wasCounted := map[string]bool{}
	for _, digest := range counted {
		wasCounted[string(digest)] = true
	}
	for i, e := range s.entries {
		// That release took a placeholder or a rounded number for a reference, so such a digest may be another entry's.
		ref := given.Entries[i].BankRef
		provesNothing := ref != "" && (realID(ref) == "" || table.HasExponent(ref))
		if wasCounted[string(digests[i])] && !provesNothing {
			e.Unused = countedBefore
		}
	}
	return nil
}

func (in *intake) questionsOf(entries []*entry) (questions []question) {
	for _, e := range entries {
		isOtherTraffic := in.otherTraffic(e, &e.Whole) != ""
		for _, m := range append([]movement{e.Whole}, e.Details...) {
			mayBeOurs := (e.Whole.isDebit() || m.CameBack != "") && !isOtherTraffic
			questions = append(questions, question{refs: m.Refs, searchHard: mayBeOurs, isDebit: m.isDebit()})
		}
	}
	return questions
}

func (in *intake) reserveIDs(ctx context.Context, count int) (first int64, err error) {
	first, err = store.ReserveEvidenceIDs(ctx, in.tx, count)
	in.firstNewID = min(in.firstNewID, first)
	return first, err
}

// appendLinks leaves out a link that is the same as the one before, as most of an entry's are.
func appendLinks(links []store.EvidenceLink, evidenceID int64, r reading) []store.EvidenceLink {
	for _, t := range r.Targets {
		link := store.EvidenceLink{BatchID: t.Batch, EvidenceID: evidenceID}
		if len(links) == 0 || links[len(links)-1] != link {
			links = append(links, link)
		}
	}
	return links
}

func (s *status) row() (row store.NewEvidence, err error) {
	row = store.NewEvidence{ID: s.id, FileID: s.fileID}
	if day, isReturn := s.returnDay(); isReturn {
		row.LinkKey = new(returnsKey(day))
	}
	row.Content, err = json.Marshal(s)
	return row, err
}

func (e *entry) row() (row store.NewEvidence, err error) {
	row = store.NewEvidence{ID: e.id, FileID: e.fileID}
	if e.movedMoney() {
		row.SameKey = new(e.sameKey())
		if e.Notification != "" {
			row.LinkKey = new(e.linkKey())
		}
	}
	if row.Identity, err = json.Marshal(e.identity); err != nil {
		return row, err
	}
	row.Content, err = json.Marshal(e.entryContent)
	return row, err
}

// nameSome lists up to three names.
func nameSome(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
