package console

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// textPart is a piece of a message, as the console shows it.
type textPart struct {
	Text string
	// URL makes the piece a link.
	URL string
	// ForEngineers marks a command or a flag that the reader can only pass on.
	ForEngineers bool
}

// messagePiece finds what is not plain prose. Its groups are: users' text, which messages put in double quotes;
// the verb before a command; and the command, which messages put in backquotes. Nothing escapes a curly quote in
// users' text, so such text is taken to last until the last one.
var messagePiece = regexp.MustCompile(`("(?:[^"\\]|\\.)*"|(?s:“.*”))|(\b[Rr]uns? )?` + "`([^`]+)`")

// splitCommands rewords a message that was written for a terminal, for a reader who has none. Users' text stays as
// it is, and a link only ever leads to one of the pages in commandPages.
func splitCommands(text string) []textPart {
	var parts []textPart
	end := 0
	for _, found := range messagePiece.FindAllStringSubmatchIndex(text, -1) {
		parts = append(parts, rewordProse(text[end:found[0]])...)
		end = found[1]
		if isQuoted := found[2] >= 0; isQuoted || !namesCommand(text[found[6]:found[7]]) {
			parts = append(parts, textPart{Text: text[found[0]:end]})
			continue
		}
		mention := commandMention{command: text[found[6]:found[7]], before: text[:found[0]], after: text[end:]}
		if found[4] >= 0 {
			mention.verb = strings.TrimSpace(text[found[4]:found[5]])
		}
		parts = append(parts, mention.reword()...)
	}
	return append(parts, rewordProse(text[end:])...)
}

// namesCommand tells a command from whatever else stands in backquotes. Only one of two words may lack "settlebatch".
func namesCommand(text string) bool {
	_, hasPage := commandPages[text]
	return strings.HasPrefix(text, "settlebatch ") || hasPage && strings.Contains(text, " ")
}

// commandMention is a command in its place in a message.
type commandMention struct {
	// verb is "Run", "run", "runs" or empty.
	verb, command string
	before, after string
}

func (m commandMention) reword() []textPart {
	page, argument, hasPage := pageForCommand(m.command)
	// "Run it there" means on a certain machine.
	if !hasPage || strings.HasPrefix(m.after, " there") {
		return m.forEngineer()
	}
	lead, name := "", page.name
	switch m.verb {
	case "":
	case "runs":
		lead = "uses "
	default:
		lead = page.doing + " "
	}
	if m.startsSentence() && lead == "" {
		name = withCapital(name)
	} else if m.startsSentence() {
		lead = withCapital(lead)
	}
	return []textPart{{Text: lead}, {Text: name, URL: page.address(argument)}}
}

func (m commandMention) forEngineer() []textPart {
	command := textPart{Text: m.command, ForEngineers: true}
	switch {
	case m.verb == "":
		return []textPart{command, {Text: " (for a platform engineer)"}}
	case m.verb == "runs":
		return []textPart{{Text: "asks a platform engineer to run "}, command}
	case m.startsSentence():
		return []textPart{{Text: "Ask a platform engineer to run "}, command}
	default:
		return []textPart{{Text: "ask a platform engineer to run "}, command}
	}
}

func (m commandMention) startsSentence() bool {
	return m.verb == "Run" || m.verb == "" && (m.before == "" || strings.HasSuffix(m.before, ". "))
}

func withCapital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// pageForCommand finds the page that does a command's job. The argument is the word after the command's name.
func pageForCommand(command string) (page commandPage, argument string, ok bool) {
	typed := strings.Fields(strings.TrimPrefix(command, "settlebatch "))
	for length := len(typed); length > 0; length-- {
		name := strings.Join(typed[:length], " ")
		if slices.Contains(engineersCommands, name) {
			break
		}
		if page, ok := commandPages[name]; ok {
			if length < len(typed) {
				argument = typed[length]
			}
			return page, argument, true
		}
	}
	return commandPage{}, "", false
}

// commandArgument is an id or a date, as against a flag or a placeholder such as ID.
var commandArgument = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

func (p commandPage) address(argument string) string {
	if p.pathOfOne == "" || argument == "ID" || !commandArgument.MatchString(argument) {
		return p.path
	}
	return p.pathOfOne + url.PathEscape(argument)
}
