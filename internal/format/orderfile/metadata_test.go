package orderfile_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestMetadataComesOnlyFromItsOwnColumns(t *testing.T) {
	const head = "id,payee,amount,"
	const both = head + "Metadata,metadata.Cart No,Reference,Shop\n" + `1,Ana,1,"{""a"":""1""}",007,R1,Bern`
	for _, c := range []struct {
		content string
		options options
		want    string
	}{
		{both, euros, `R1 {"Cart No":"007","a":"1"}`},
		{both, mapping("metadata", ""), "R1 {}"},
		{both, mapping("metadata.Cart No", ""), `R1 {"a":"1"}`},
		{both, mapping("Metadata.shop", "shop"), `R1 {"Cart No":"007","a":"1","shop":"Bern"}`},
		{both, mapping("metadata.ref", "Reference"), `R1 {"Cart No":"007","a":"1","ref":"R1"}`},
		{both, mapping("metadata.cart", "metadata.Cart No"), `R1 {"a":"1","cart":"007"}`},
		{both, mapping("metadata.a", "Shop"), "row 2: metadata.a disagrees with that key in the column metadata"},
		{both, mapping("metadata", "Shop"), "row 2: metadata must be a JSON object"},
		{head + "metadata.a,metadata.A\n1,Ana,1,,x", euros, ` {"A":"x"}`},
		{head + "metadata_a,meta\n1,Ana,1,x,y", euros, " {}"},
		{head + "metadata\n1,Ana,1,by phone", euros, " {}\nleft out [{metadata row 2: it has free text"},
		{head + "metadata\n1,Ana,1,{}\n2,Bo,2,by phone", euros, " {}\nrow 3: metadata must be a JSON object"},
		{head + "metadata\n" + `1,Ana,1,"{""a"":1}"`, euros, `row 2: metadata must have text as the value of "a"`},
		{head + "metadata.a\n1,Ana,1,#N/A", euros, "row 2: metadata.a is the error #N/A"},
		{head + "metadata.a\n1,Ana,1,1.2E+17", euros, `row 2: metadata.a "1.2E+17" lost its digits`},
		{head + "metadata.a\n1,Ana,1," + strings.Repeat("x", 1001), euros, "row 2: metadata has 1001 characters"},
		{head + "metadata.a\n1,Ana,1,x\n" + head + "metadata.b\n2,Bo,2,y", euros, ` {"a":"x"}` + "\n" + ` {"b":"y"}`},
	} {
		file := open(t, save(t, c.content), c.options)
		var got []string
		for row, err := range file.Rows() {
			switch {
			case err != nil:
				t.Fatal(err)
			case row.Err != nil:
				got = append(got, row.Err.Error())
			default:
				got = append(got, row.Order.Reference+" "+row.Order.Metadata.String())
			}
		}
		got = append(got, fmt.Sprint("left out ", file.LeftOut()))
		if text := strings.Join(got, "\n"); !strings.HasPrefix(text, c.want) {
			t.Errorf("%.120s with %v\n got: %s\nwant: %s", c.content, c.options.Map, text, c.want)
		}
	}
}
