package console

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

var gatewayRoutes = []route{
	{"GET /gateway", keys.Inspect, visit.gateway},
	{"GET /gateway/uploads/{batch}", keys.Inspect, visit.gatewayUpload},
	{"GET /gateway/uploads/{batch}/resend", keys.Operate, visit.gatewayResendForm},
	{"GET /gateway/uploads/{batch}/file", keys.Operate, visit.downloadTakenFile},
	{"POST /gateway/uploads/{batch}/arrived", keys.Operate, visit.confirmUpload},
	{"POST /gateway/uploads/{batch}/resend", keys.Operate, visit.resendUpload},
	{"POST /gateway/uploads/{batch}/take", keys.Operate, visit.takeUpload},
	{"POST /gateway/files/{id}/retry", keys.Operate, visit.retryFetchedFile},
	{"POST /gateway/files/{id}/dismiss", keys.Operate, visit.dismissFetchedFile},
}

// unreadableFilesShown is fewer than a page, since each has its forms. Each that is dealt with makes room for the next.
const unreadableFilesShown = 20

const staleFetchedFile = "Nothing was done: that file has been tried again or dismissed since you opened this page. " +
	"Here is how things stand."

// gatewayTasks has what a gateway can keep failing at, to follow the bank's name.
var gatewayTasks = map[string]string{
	"host_key": "has stopped, because the bank’s server is not the one that it knows",
	"connect":  "can’t reach the bank",
	"upload":   "keeps failing to upload",
	"poll":     "keeps failing to look for the bank’s files",
}

var uploadMarks = map[string]mark{
	"waiting":   {"○", "wait"},
	"uploading": {"→", "wait"},
	"in_doubt":  {"?", "bad"},
	"delivered": {"✓", "good"},
}

// uploadState has the words of `gateway list`.
type uploadState struct {
	mark
	Name string
}

func uploadStateOf(state string) uploadState { return uploadState{uploadMarks[state], words(state)} }

type gatewayPage struct {
	ops.GatewayOverview
	// Needs says what needs a person, the most urgent first.
	Needs []string
	// Files are the first of the unreadable ones.
	Files []ops.FetchedFile
}

// State takes an upload's.
func (gatewayPage) State(state string) uploadState { return uploadStateOf(state) }

// Failing says what a gateway keeps failing at.
func (gatewayPage) Failing(task any) string { return gatewayTasks[fmt.Sprint(task)] }

// adviceOnFlags is the end of a reader's refusal. Nobody can choose here how the gateway reads a file.
var adviceOnFlags = regexp.MustCompile(`[;,] (or )?(try|pass) --.*`)

// Cause says why a file could not be read.
func (gatewayPage) Cause(file ops.FetchedFile) string {
	return adviceOnFlags.ReplaceAllString(strings.TrimPrefix(file.Error, file.Name+": "), "")
}

// VersionOf is for a file's forms.
func (gatewayPage) VersionOf(file ops.FetchedFile) string { return ops.FetchedFileVersion(file) }

func (v visit) gateway() error {
	overview, err := v.ops.GatewayOverview(v.Context(), v.caller, v.paging())
	if err != nil {
		return err
	}
	data := gatewayPage{GatewayOverview: overview, Files: firstOf(overview.Unreadable, unreadableFilesShown)}
	need := func(count int, one, many string) {
		if count > 0 {
			data.Needs = append(data.Needs, render.Count(count, one, many))
		}
	}
	var stopped, failing int
	for _, g := range overview.Gateways {
		if !g.Running {
			stopped++
		} else if len(g.Troubles) > 0 {
			failing++
		}
	}
	need(overview.InDoubt, "upload is in doubt", "uploads are in doubt")
	need(overview.Late, "upload is late", "uploads are late")
	need(len(overview.Unreadable), "file could not be read", "files could not be read")
	need(stopped, "gateway is not running", "gateways are not running")
	need(failing, "gateway keeps failing", "gateways keep failing")
	need(overview.FrozenPayers, "payer is frozen", "payers are frozen")
	return v.show("gateway.html", "Gateway", data)
}

func (v visit) retryFetchedFile() error {
	return v.answerFetchedFile(ops.FetchedFileAnswer{}, "The gateway will try “%s” again.")
}

func (v visit) dismissFetchedFile() error {
	answer := ops.FetchedFileAnswer{Dismiss: true, Reason: v.PostFormValue("reason")}
	return v.answerFetchedFile(answer, "Dismissed “%s”.")
}

// answerFetchedFile takes what to say afterwards, with a place for the file's name.
func (v visit) answerFetchedFile(answer ops.FetchedFileAnswer, done string) (err error) {
	if answer.ID, err = v.numberInPath("file"); err != nil {
		return err
	}
	if answer.Version, err = v.seenVersion(); err != nil {
		return err
	}
	name, err := v.ops.AnswerFetchedFile(v.Context(), v.caller, answer)
	// A file that could not be fetched is forgotten when it is tried again.
	if ops.IsStale(err) || ops.KindOf(err) == ops.NotFound {
		return v.withNotice(http.StatusConflict, staleFetchedFile).atGateway().gateway()
	}
	if err != nil {
		return v.atGateway().showAgain(err, visit.gateway)
	}
	return v.done("/gateway", fmt.Sprintf(done, name))
}

// atGateway leaves the address and the fields of a form behind, so that they stay out of the links to other pages.
func (v visit) atGateway() visit {
	v.Request = v.Clone(v.Context())
	v.URL.Path, v.Form = "/gateway", url.Values{}
	return v
}
