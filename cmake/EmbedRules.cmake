# Writes OUTPUT, a C++ file that holds every rule file under ROOT/rules as a string.

file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/rules/*.graft)
set(code "#include \"rules/embedded.h\"\nusing namespace std::string_view_literals;\n")
string(APPEND code "std::span<const graft::EmbeddedFile> graft::EmbeddedRules() {\n")
string(APPEND code "static constexpr EmbeddedFile kFiles[] = {\n")
foreach(file ${files})
  file(READ ${ROOT}/${file} text)
  string(APPEND code "{\"${file}\", R\"graft(${text})graft\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "${code}};\nreturn kFiles;\n}\n")
