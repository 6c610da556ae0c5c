package ops_test

import (
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/scheduler"
)

const (
	noLimit    = "batch: {max_total: ''}\n"
	oneLimit   = "batch: {max_total: 5000}\n"
	noHoliday  = "schedules: [{name: default, timezone: UTC, cutoffs: ['0 0 29 2 *']}]\n"
	oneHoliday = "schedules: [{name: default, timezone: UTC, cutoffs: ['0 0 29 2 *'], holidays: [2099-12-31]}]\n"
	oldFile    = noLimit + noHoliday
	newFile    = oneLimit + oneHoliday

	limitAndHoliday = `
		select to_jsonb(settings ->> 'max_batch_total' <> '') as has_limit, definition #>> '{holidays,0}' as holiday
		from settlement.settings, settlement.schedules`
)

// storeAsFirstRelease changes the book as that release does. It keeps no history, and audits only the settings.
func (r *rig) storeAsFirstRelease(hasLimit bool, holidays ...string) {
	r.t.Helper()
	r.Settings.MaxBatchTotal = ""
	if hasLimit {
		r.Settings.MaxBatchTotal = "5000"
	}
	r.Must(r.Book.Configure(r.ctx, r.Settings))
	definition := booktest.Rare("default")
	definition.Holidays = holidays
	schedule, err := scheduler.Parse(definition)
	r.Must(err)
	r.Exec("update settlement.schedules set definition = $1", schedule.Definition())
}

func TestServeIgnoresASupersededFileAndMigrateRollsBackToIt(t *testing.T) {
	r := newRig(t)
	r.Must(r.serve(r.serviceWith(oldFile)))
	r.Must(r.serve(r.serviceWith(newFile)))
	for _, file := range []string{oldFile, "# the same, but for the process's own\nshutdown_timeout: 9s\n" + oldFile} {
		r.Must(r.serve(r.serviceWith(file)))
		r.Expect("true 2099-12-31", limitAndHoliday)
	}

	r.Must(r.migrateWithoutTopics(r.serviceWith(oldFile)))
	r.Expect("false null", limitAndHoliday)
	r.Must(r.serve(r.serviceWith(newFile)))
	r.Expect("false null", limitAndHoliday)
}

func TestServeAppliesANewFileThatGoesBackToAnEarlierValue(t *testing.T) {
	r := newRig(t)
	r.Must(r.serve(r.serviceWith(newFile)))
	r.Must(r.serve(r.serviceWith(noLimit + oneHoliday)))
	r.Expect("false 2099-12-31", limitAndHoliday)
}

func TestServeIgnoresAFileThatTheFirstReleaseSuperseded(t *testing.T) {
	r := newRig(t)
	r.storeAsFirstRelease(true, "2099-12-31")
	r.Must(r.migrateWithoutTopics(r.serviceWith("")))
	otherCutoff := "schedules: [{name: default, timezone: UTC, cutoffs: ['0 5 29 2 *']}]\n"
	for _, file := range []string{oldFile, noLimit + otherCutoff, oneLimit + noHoliday} {
		r.Must(r.serve(r.serviceWith(file)))
		r.Expect("true 2099-12-31", limitAndHoliday)
	}

	// The release's last file is known by what it left in the book.
	r.Must(r.serve(r.serviceWith(oneLimit + otherCutoff)))
	r.Expect("true null", limitAndHoliday)
	r.Must(r.serve(r.serviceWith(newFile)))
	r.Expect("true null", limitAndHoliday)
}

func TestServeRestoresTheLatestFileAfterTheFirstReleasePutAnOldOneBack(t *testing.T) {
	r := newRig(t)
	r.Must(r.serve(r.serviceWith(newFile)))
	r.storeAsFirstRelease(false)
	r.Must(r.serve(r.serviceWith(oldFile)))
	r.Must(r.serve(r.serviceWith(newFile)))
	r.Expect("true 2099-12-31", limitAndHoliday)

	// Settings that the book never had are no old file's.
	r.storeAsFirstRelease(true, "2099-01-01")
	r.Must(r.serve(r.serviceWith(newFile)))
	r.Expect("true 2099-01-01", limitAndHoliday)
}

func TestServeRestoresTheLatestFileAfterTheFirstReleasePutBackOneFromBeforeTheUpgrade(t *testing.T) {
	r := newRig(t)
	r.storeAsFirstRelease(true, "2099-12-31")
	r.Must(r.serve(r.serviceWith(newFile)))
	for _, hadLimit := range []bool{false, true} {
		r.storeAsFirstRelease(hadLimit)
		r.Must(r.serve(r.serviceWith(newFile)))
		r.Expect("true 2099-12-31", limitAndHoliday)
	}
}
