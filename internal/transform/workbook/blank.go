package workbook

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
)

const (
	mainNamespace      = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	relationsNamespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	typePrefix         = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	// typedDecimals is the most decimals that a style of the blank file shows.
	typedDecimals = 9
)

// typedStyle is the style, in the blank file, that shows a number of a CSV file as it was typed: 1.50 or 1,200.
func typedStyle(n numeral) int {
	switch {
	case len(n.fraction) > typedDecimals:
		return 0
	case n.separator != "":
		return 2 + typedDecimals + len(n.fraction)
	case strings.HasSuffix(n.fraction, "0"):
		return 1 + len(n.fraction)
	}
	return 0
}

func blankStyles() string {
	var formats, styles strings.Builder
	count := 0
	for _, whole := range []string{"0", "#,##0"} {
		for decimals := range typedDecimals + 1 {
			// Numbers below 164 are those of the built-in formats.
			id := 164 + count
			fmt.Fprintf(&formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, id, strings.TrimSuffix(whole+"."+strings.Repeat("0", decimals), "."))
			fmt.Fprintf(&styles, `<xf numFmtId="%d" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>`, id)
			count++
		}
	}
	return fmt.Sprintf(`<styleSheet xmlns="%s"><numFmts count="%d">%s</numFmts>`+
		`<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>`+
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>`+
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>`+
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>`+
		`<cellXfs count="%d"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>%s</cellXfs>`+
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		mainNamespace, count, formats.String(), count+1, styles.String())
}

// blankFile is an XLSX file with no sheets, which stands in for the original where there is none.
func blankFile() ([]byte, error) {
	relationship := func(kind, target string) string {
		return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` +
			`<Relationship Id="rId1" Type="` + relationsNamespace + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range [][2]string{
		{typesPart, `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + typePrefix + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + typePrefix + `styles+xml"/></Types>`},
		{"_rels/.rels", relationship("officeDocument", workbookPart)},
		{workbookPart, `<workbook xmlns="` + mainNamespace + `"><bookViews><workbookView/></bookViews><sheets/></workbook>`},
		{relationsPart(workbookPart), relationship("styles", "styles.xml")},
		{"xl/styles.xml", blankStyles()},
	} {
		content, err := archive.CreateHeader(partHeader(part[0]))
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(content, `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`+"\n"+part[1]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return file.Bytes(), err
}
