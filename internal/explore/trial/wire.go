package trial

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/dst/dst/internal/sim/kernel"
)

// This file has what JSON needs to carry trials and outcomes between processes. An attachment
// travels as its contents. The texts of settings travel as bytes, since they need not be UTF-8.

// Settings holds the text of each setting by its name.
type Settings map[string]string

// MarshalJSON writes each text as bytes.
func (s Settings) MarshalJSON() ([]byte, error) {
	sent := map[string][]byte{}
	for name, text := range s {
		sent[name] = []byte(text)
	}
	return json.Marshal(sent)
}

// UnmarshalJSON undoes MarshalJSON.
func (s *Settings) UnmarshalJSON(data []byte) error {
	var sent map[string][]byte
	err := json.Unmarshal(data, &sent)
	*s = Settings{}
	for name, text := range sent {
		(*s)[name] = string(text)
	}
	return err
}

// sentOutcome replaces those fields of an outcome that JSON cannot carry as they are.
type sentOutcome struct {
	*outcomeFields
	Settings    []sentSetting
	Attachments []sentFile
	Sites       []*kernel.Site // that Coverage counts
}

// outcomeFields is an Outcome without its methods, which JSON would otherwise call again.
type outcomeFields Outcome

type sentSetting struct {
	kernel.Setting
	Choices [][]byte
}

type sentFile struct {
	Name, Err string
	Data      []byte
}

// MarshalJSON writes the outcome, with the contents of its attachments.
func (o *Outcome) MarshalJSON() ([]byte, error) {
	sent := sentOutcome{outcomeFields: (*outcomeFields)(o), Sites: kernel.Sites()}
	for _, s := range o.Settings {
		setting := sentSetting{Setting: s}
		for _, text := range s.Choices {
			setting.Choices = append(setting.Choices, []byte(text))
		}
		sent.Settings = append(sent.Settings, setting)
	}
	for _, a := range o.Attachments {
		var data bytes.Buffer
		file := sentFile{Name: a.Name}
		if err := a.Write(&data); err != nil {
			file.Err = err.Error()
		}
		file.Data = data.Bytes()
		sent.Attachments = append(sent.Attachments, file)
	}
	return json.Marshal(sent)
}

// UnmarshalJSON undoes MarshalJSON.
func (o *Outcome) UnmarshalJSON(data []byte) error {
	sent := sentOutcome{outcomeFields: (*outcomeFields)(o)}
	if err := json.Unmarshal(data, &sent); err != nil {
		return err
	}
	for _, s := range sent.Settings {
		for _, text := range s.Choices {
			s.Setting.Choices = append(s.Setting.Choices, string(text))
		}
		o.Settings = append(o.Settings, s.Setting)
	}
	for _, file := range sent.Attachments {
		o.Attachments = append(o.Attachments, Attachment{file.Name, file.write})
	}
	o.Coverage = renumber(o.Coverage, sent.Sites)
	return nil
}

func (f sentFile) write(w io.Writer) error {
	if f.Err != "" {
		return errors.New(f.Err)
	}
	_, err := w.Write(f.Data)
	return err
}

// renumber puts another process's counts in the order of this one's sites. The orders
// differ if a site is declared while tests run.
func renumber(theirs []kernel.Count, sites []*kernel.Site) (ours []kernel.Count) {
	counts := map[*kernel.Site]kernel.Count{}
	for i, site := range sites {
		registered := kernel.Register(*site)
		if i < len(theirs) {
			counts[registered] = theirs[i]
		}
	}
	for _, site := range kernel.Sites() {
		ours = append(ours, counts[site])
	}
	return ours
}
