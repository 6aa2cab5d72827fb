package rein

// Panel is lines that are shown instead of the editor. Set its handlers before it opens; they share
// one queue with event handlers.
type Panel struct {
	Title, Footer string
	OnKey         func(Key)
	OnClose       func() // Called when the user closes the panel.

	conn *connection
	id   string
}

// Open shows the panel, in place of any other.
func (p *Panel) Open(lines ...string) {
	p.conn.tell("open_panel", Object{"panel": p.view("id", lines)})
}

// Render replaces its lines. It does nothing unless the panel is open.
func (p *Panel) Render(lines ...string) { p.conn.tell("panel_render", p.view("panel_id", lines)) }

// Close shows the editor again.
func (p *Panel) Close() { p.conn.tell("panel_close", Object{"panel_id": p.id}) }

func (p *Panel) view(idKey string, lines []string) Object {
	return Object{idKey: p.id, "title": p.Title, "lines": append([]string{}, lines...), "footer": p.Footer}
}
