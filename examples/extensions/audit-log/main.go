// Appends every lifecycle event to audit.jsonl, in the extension's folder.
package main

import (
	"log"
	"os"

	"rein"
)

func main() {
	// Prompts and output are in it, so only its owner may read it.
	file, err := os.OpenFile("audit.jsonl", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	extension := rein.NewExtension("audit-log")
	extension.On(rein.Every, func(event rein.Event) {
		// One write a line keeps sessions that share the file from mixing theirs.
		if _, err := file.Write(event.Raw); err != nil {
			log.Fatal(err) // rein tells the person that the log has stopped.
		}
	})
	if err := extension.Run(); err != nil {
		log.Fatal(err)
	}
}
