# Turns clang's JSON dump of the public headers into one line for each fact that a compiled program relies on.

def ours: (.name // "") | test("^(pfat_|PFAT_|cuda|nvFatbin|NVFATBIN_|hipFatbin|HIPFATBIN_)");
def type_name: .type.qualType | gsub(" at .*:[0-9]+:[0-9]+"; ""); # an unnamed type's has its place
def children(kind): [.inner[]? | select(.kind == kind)];
def given_value: first(.. | objects | select(.kind == "ConstantExpr") | .value | tonumber) // null;

# A struct that starts with its size may gain fields at its end. No other may.
def struct_facts:
    .name as $struct | children("FieldDecl") as $fields
    | ($fields | to_entries[] | "struct \($struct) field \(.key) \(.value.name): \(.value | type_name)"),
      (children("AlignedAttr")[] | "struct \($struct) is aligned to \(given_value)"),
      (select($fields[0].name != "struct_size") | "struct \($struct) has \($fields | length) fields");

def enum_facts:
    foreach children("EnumConstantDecl")[] as $constant (-1; ($constant | given_value) // . + 1;
        select($constant | ours) | "constant \($constant.name) = \(.)");

.inner[]
| if .kind == "EnumDecl" then enum_facts
  elif (ours | not) or children("ErrorAttr") != [] then empty
  elif .kind == "RecordDecl" and .completeDefinition then struct_facts
  elif .kind == "FunctionDecl" and .storageClass != "static" then "function \(.name): \(.type.qualType)"
  elif .kind == "TypedefDecl" and (.type.qualType | test("^(struct|enum) \\w+$") | not) then
      "typedef \(.name): \(.type.qualType)"
  else empty end
