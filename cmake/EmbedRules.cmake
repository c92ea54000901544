# Writes OUTPUT, a C++ file that holds every rule file under ROOT/rules as a string, in the order
# that rules/order.txt states.

file(STRINGS ${ROOT}/rules/order.txt files REGEX "^[^#]")
file(GLOB_RECURSE unlisted RELATIVE ${ROOT}/rules ${ROOT}/rules/*.graft)
list(REMOVE_ITEM unlisted ${files})
if(unlisted)
  message(FATAL_ERROR "Give these files a place in rules/order.txt: ${unlisted}")
endif()

set(code "#include \"rules/embedded.h\"\nusing namespace std::string_view_literals;\n")
string(APPEND code "std::span<const graft::EmbeddedFile> graft::EmbeddedRules() {\n")
string(APPEND code "static constexpr EmbeddedFile kFiles[] = {\n")
foreach(file ${files})
  file(READ ${ROOT}/rules/${file} text)
  string(APPEND code "{\"rules/${file}\", R\"graft(${text})graft\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "${code}};\nreturn kFiles;\n}\n")
