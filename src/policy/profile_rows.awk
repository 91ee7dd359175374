# Turns each built-in profile into a row of C for profiles.c, so that no start has to parse one.
# A line is blank, a comment, or KEY = VALUE without blanks, quotes or a comment in the value.

FNR == 1 {
	name = FILENAME
	sub(/.*\//, "", name)
	sub(/\.conf$/, "", name)
	exposure = "NULL"
	if (sub(/^# Opt-in: /, "")) {
		gsub(/[\\"]/, "\\\\&")
		exposure = "\"" $0 "\""
		$0 = ""
	}
	printf "%s{\"%s\", %s, \"\"\n", (NR > 1 ? "},\n" : ""), name, exposure
}

/^(#|$)/ {
	next
}

!/^[a-z-]+ = [^ \t"'#;\\]+$/ {
	printf "%s:%d: expected KEY = VALUE\n", FILENAME, FNR >"/dev/stderr"
	exit 1
}

{
	printf "\"%s\\0\" \"%s\\0\" \"profile %s:%d\\0\"\n", $1, $3, name, FNR
}

END {
	print "},"
}
