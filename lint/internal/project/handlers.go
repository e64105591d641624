package project

import (
	"strings"

	"github.com/interlock/interlock/lint/internal/playbook"
)

// HandlerNames returns every name and topic that some handler of the project answers to, as written.
func (p *Project) HandlerNames() []string {
	var names []string
	var add func(handlers []*playbook.Task)
	add = func(handlers []*playbook.Task) {
		for _, handler := range handlers {
			names = append(names, handler.Name.Text())
			for _, topic := range handler.Listen {
				names = append(names, topic.Text())
			}
			add(handler.Block)
		}
	}
	for _, file := range p.Files {
		switch {
		case file.Kind == Tasks && strings.Contains(strings.TrimPrefix(file.Path, p.Root), "handlers"):
			add(p.Tasks(file))
		case file.Kind == Playbook:
			if book, _ := p.loader.Playbook(file.Path); book != nil {
				for _, play := range book.Plays {
					add(play.Handlers)
				}
			}
		}
	}
	return names
}
