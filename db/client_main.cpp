// nightjar-dbclient PROGRAM [ARGUMENT...] runs one of PostgreSQL's programs on the database in $NIGHTJAR_DATABASE.
// Anyone can read a command line, so the password goes by the environment.

#include <libpq-fe.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iomanip>
#include <sstream>
#include <vector>

int main(int argc, char** argv) {
  const char* const address = std::getenv("NIGHTJAR_DATABASE");
  const PQconninfoOption* option = argc > 1 && address != nullptr ? PQconninfoParse(address, nullptr) : nullptr;
  if (option == nullptr) return std::fputs("the database's address is not a URL or a connection string\n", stderr), 2;
  std::ostringstream visible;
  for (; option->keyword != nullptr; ++option) {
    if (option->val == nullptr) continue;
    if (option->dispchar[0] == '*' && option->envvar != nullptr) {
      setenv(option->envvar, option->val, 1);
    } else {
      visible << option->keyword << '=' << std::quoted(option->val, '\'') << ' ';
    }
  }
  std::string database = "--dbname=" + visible.str();
  std::vector<char*> words(argv + 1, argv + argc + 1);
  words.insert(words.begin() + 1, database.data());
  execv(words[0], words.data());
  std::perror(words[0]);
  return 1;
}
