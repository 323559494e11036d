package repo

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"
)

var errNoIdentity = errors.New(`git does not know who you are; ` +
	`run: git config --global user.name "Your Name" && git config --global user.email you@example.com`)

// Identity returns the author that git would record now. Unlike git it never
// makes one up from the names of the account and the host.
func (r *Repo) Identity() (Person, error) { return r.person("author") }

// person returns the author or the committer.
func (r *Repo) person(role string) (Person, error) {
	c, err := r.config()
	if err != nil {
		return Person{}, err
	}
	variable := "GIT_" + strings.ToUpper(role) + "_"
	email := cmp.Or(os.Getenv(variable+"EMAIL"), c.text(role+".email"), c.text("user.email"))
	if email == "" && !c.flag("user.useconfigonly", false) {
		email = os.Getenv("EMAIL")
	}
	name := cmp.Or(os.Getenv(variable+"NAME"), c.text(role+".name"), c.text("user.name"))
	p := Person{Name: name, Email: email}.cleaned()
	if p.Name == "" || p.Email == "" {
		return Person{}, errNoIdentity
	}
	date := os.Getenv(variable + "DATE")
	if date == "" {
		return p, nil
	}
	p.When, err = time.Parse(time.RFC3339, date)
	if err == nil {
		return p, nil
	}
	line := fmt.Sprintf("%s <%s> %s", p.Name, p.Email, strings.TrimPrefix(date, "@"))
	err = nil
	if !regexp.MustCompile(`^@?[1-9]\d{8,} [+-]\d{4}$`).MatchString(date) { // as git passes it to hooks
		line, err = r.ask("the date in "+variable+"DATE", "var", variable+"IDENT")
	}
	var signature object.Signature
	signature.Decode([]byte(line))
	return Person(signature), err
}

// cleaned drops what git drops from a name and an address, and dates an undated person now.
func (p Person) cleaned() Person {
	clean := func(text string) string {
		text = strings.TrimFunc(text, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`,:;<>"\'`, c) })
		return strings.NewReplacer("<", "", ">", "", "\n", "", "\x00", "").Replace(text)
	}
	if p.When.IsZero() {
		p.When = time.Now().Truncate(time.Second)
	}
	return Person{clean(p.Name), clean(p.Email), p.When}
}

func (p Person) date() string { return fmt.Sprintf("%d %s", p.When.Unix(), p.When.Format("-0700")) }

// variables makes git record p in a role: AUTHOR or COMMITTER.
func (p Person) variables(role string) []string {
	prefix := "GIT_" + role
	return []string{prefix + "_NAME=" + p.Name, prefix + "_EMAIL=" + p.Email, prefix + "_DATE=@" + p.date()}
}
