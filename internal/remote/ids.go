package remote

import (
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
)

// A backend's ids may hold any characters, and here they go into element ids, selectors and URLs.
// Those that aren't safe as they stand are spelt in hex, behind spelt.
const (
	spelt      = "x--"
	maxIDBytes = 512
)

var (
	safeConversationID = regexp.MustCompile(`^[\w-]*$`)
	// A dash is left to UUIDs: the elements of a message "a" have ids like those of "a-foot".
	safeMessageID = regexp.MustCompile(`^(\w*|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
)

func validID(foreign string) bool { return foreign != "" && len(foreign) <= maxIDBytes }

func conversationID(foreign string) string { return localID(foreign, safeConversationID) }

func messageID[T ~string](foreign T) T { return T(localID(string(foreign), safeMessageID)) }

func localID(foreign string, safe *regexp.Regexp) string {
	if safe.MatchString(foreign) && !strings.HasPrefix(foreign, spelt) {
		return foreign
	}
	return spelt + hex.EncodeToString([]byte(foreign))
}

// foreignID undoes localID. Any other text is taken for the backend's own id, so links can use that too.
func foreignID(local string) string {
	if digits, found := strings.CutPrefix(local, spelt); found {
		if foreign, err := hex.DecodeString(digits); err == nil {
			return string(foreign)
		}
	}
	return local
}

// pathOf is a conversation's route. Dots are escaped so that no id can climb out of it.
func pathOf(id string) string {
	segment := url.PathEscape(foreignID(id))
	if strings.Trim(segment, ".") == "" {
		segment = strings.ReplaceAll(segment, ".", "%2E")
	}
	return "/conversations/" + segment
}
