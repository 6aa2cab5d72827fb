// Uses all of Session, as the probes of the other SDKs do, for tests/e2e/test_sdks.py.
// Arguments: rein's binary, `answer` or `ignore` for what it asks, and its flags. Each line of stdin
// is a prompt.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"

	"rein"
)

func main() {
	ctx := context.Background()
	session := rein.NewSession(os.Args[3:]...)
	session.Binary = os.Args[1]
	streamed := ""
	session.On(rein.SessionStart, func(rein.Event) { fmt.Println("started") })
	session.On(rein.TextDelta, func(delta rein.Event) { streamed += delta.Text })
	if os.Args[2] == "answer" {
		session.On(rein.Ask, func(ask rein.Event) { must(session.Answer(ctx, ask.AskID, rein.Allow, "")) })
	}

	if err := session.Start(); err != nil {
		fmt.Println("no rein")
		return
	}
	input, err := io.ReadAll(os.Stdin)
	must(err)
	for _, line := range strings.Split(strings.TrimSuffix(string(input), "\n"), "\n") {
		end, err := session.Run(ctx, line)
		if err != nil {
			fmt.Println("error", err)
			continue
		}
		fmt.Println(end.Status, end.Evidence.ToolsRun, streamed)
		streamed = ""
		history, err := session.Request(ctx, "messages", nil)
		must(err)
		fmt.Println("messages", len(history.Messages))
	}
	var exit *exec.ExitError
	if err := session.Close(); errors.As(err, &exit) {
		fmt.Println("exit", exit.ExitCode())
	} else {
		must(err)
		fmt.Println("exit", 0)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
