package rein

// Panel is lines that take the editor's place. Set its handlers before it opens; they take their
// turn among those of events.
type Panel struct {
	Title, Footer string
	OnKey         func(Key)
	OnClose       func() // The person has closed it.

	link *link
	id   string
}

// Open shows the panel, in place of any other.
func (p *Panel) Open(lines ...string) {
	p.link.tell("open_panel", Object{"panel": p.view("id", lines)})
}

// Render replaces its lines. It does nothing unless the panel is open.
func (p *Panel) Render(lines ...string) { p.link.tell("panel_render", p.view("panel_id", lines)) }

// Close gives the editor its place back.
func (p *Panel) Close() { p.link.tell("panel_close", Object{"panel_id": p.id}) }

func (p *Panel) view(idKey string, lines []string) Object {
	return Object{idKey: p.id, "title": p.Title, "lines": append([]string{}, lines...), "footer": p.Footer}
}
