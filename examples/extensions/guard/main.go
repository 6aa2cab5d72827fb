// Shows the three things that a guard can do to a call: block it, have it asked about, rewrite it.
// It reads text, so it prevents accidents; the sandbox is what keeps a command in.
package main

import (
	"fmt"
	"log"
	"regexp"

	"rein"
)

const longestTimeout = 300 // seconds

var (
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----`)
	publishing = regexp.MustCompile(`\b(git\s+push|(npm|cargo)\s+publish)\b`)
)

func judge(call rein.Proposal) (rein.Opinion, error) {
	switch call.ToolName {
	case "write", "edit":
		if privateKey.MatchString(newText(call.ToolArgs)) {
			return rein.Opinion{Block: true, Reason: "private keys do not belong in files"}, nil
		}
	case "bash":
		return judgeCommand(call.ToolArgs), nil
	}
	return rein.Opinion{}, nil
}

// newText is what a write or an edit would add. Taking a key out of a file is welcome.
func newText(args rein.Object) string {
	// rein sends exactly one edit. Were it ever otherwise, the panic would block the call.
	if edits, ok := args["edits"].([]any); ok {
		return fmt.Sprint(edits[0].(rein.Object)["newText"])
	}
	return fmt.Sprint(args["content"])
}

func judgeCommand(args rein.Object) (opinion rein.Opinion) {
	if command, _ := args["command"].(string); publishing.MatchString(command) {
		opinion.Verdict, opinion.Reason = rein.AskFirst, "this publishes something"
	}
	if timeout, _ := args["timeout"].(float64); timeout > longestTimeout {
		args["timeout"] = longestTimeout
		opinion.ModifiedArgs = args
	}
	return opinion
}

func main() {
	extension := rein.NewExtension("guard")
	extension.Intercept(rein.ToolCall, judge)
	if err := extension.Run(); err != nil {
		log.Fatal(err)
	}
}
