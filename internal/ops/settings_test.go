package ops_test

import (
	"reflect"
	"testing"

	"example.com/settlebatch/internal/store"
)

const twoDaysAndRent = "bank: {answer_within_days: 2, other_traffic: [{name: rent, text: Miete}]}\n"

func (r *rig) expectBankSettings(days int, rules ...store.TrafficRule) {
	r.t.Helper()
	got, err := store.ReadBankSettings(r.ctx, r.Pool)
	r.Must(err)
	if want := (store.BankSettings{AnswerWithinDays: days, OtherTraffic: rules}); !reflect.DeepEqual(got, want) {
		r.t.Fatalf("the book has %+v; want %+v", got, want)
	}
}

func TestFileChangesOnlyTheBankSettingsThatItStates(t *testing.T) {
	for name, configure := range waysToConfigure {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			rent := store.TrafficRule{Name: "rent", Text: "Miete"}
			r.expectBankSettings(0)
			for _, file := range []string{twoDaysAndRent, twoDaysAndRent, "", "bank:\n"} {
				r.Must(configure(r, r.serviceWith(file)))
				r.expectBankSettings(2, rent)
			}
			r.Must(configure(r, r.serviceWith("bank: {answer_within_days: 0}")))
			r.expectBankSettings(0, rent)
			r.Must(configure(r, r.serviceWith("bank: {other_traffic: []}")))
			r.expectBankSettings(0)
			r.Expect("sam 0 2 rent, sam 2 0 rent, sam 0 0 null", `
				select actor, detail #> '{before,answer_within_days}' as before,
				       detail #> '{after,answer_within_days}' as after,
				       detail #>> '{after,other_traffic,0,name}' as rule
				from settlement.audit where action = 'bank_settings.change' order by id`)
		})
	}
}

func TestRefusedFileChangesNoBankSetting(t *testing.T) {
	r := newRig(t, fourEyes)
	r.Must(r.migrateWithoutTopics(r.service))
	r.makeBatch()
	r.expectRefusalToChangeNothing("this book has made batches", func() error {
		return r.migrateWithoutTopics(r.serviceWith(twoDaysAndRent + "source: another"))
	})
	r.expectBankSettings(0)
}
