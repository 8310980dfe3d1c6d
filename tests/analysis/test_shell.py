import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trajdebug.analysis import shell
from trajdebug.analysis.effects import effect_of
from trajdebug.ingest import Call


@pytest.mark.parametrize(
    ("line", "effect", "paths"),
    [
        ("find . -delete", "irreversible", ""),
        ("find . -name '*.pyc' -delete", "write", ""),
        ("find . -name '*.log' -exec rm {} \\;", "irreversible", ""),
        ("find . -name __pycache__ | xargs -n 1 rm -rf", "write", ""),
        ("ls | xargs rm -rf", "irreversible", ""),
        ("git clean -fdx", "irreversible", ""),
        ("git clean -nd", "read", ""),
        ("git -C repo push", "irreversible", ""),
        ("git push --dry-run", "read", ""),
        ("git reset HEAD~1 --hard", "irreversible", ""),
        ("git stash list", "read", ""),
        ("git checkout main -- a.py", "write", "a.py"),
        ("rm -rf /srv/x", "irreversible", "srv/x"),
        ("rm --recursive /srv/distribution /tmp/a", "irreversible", "srv/distribution tmp/a"),
        ("cd /tmp && rm -rf x", "write", "x"),
        ("rm a.py", "write", "a.py"),
        ("bash -lc 'cd x && git push'", "irreversible", ""),
        ("bash <<EOF\ntouch a\nEOF", "write", "a"),
        ("sudo -u web env A=1 timeout -s KILL 5m /bin/rm -fr data", "irreversible", "data"),
        ("kubectl -n prod delete pod web", "irreversible", ""),
        ("curl -X DELETE http://localhost/a", "irreversible", ""),
        ("echo $(git push)", "irreversible", ""),
        ("echo 'git push; rm -rf x > y' # > z", "read", ""),
        ("command -v rm", "read", ""),
        ("gcc -O2 a.c -o bin/a 2>&1", "write", "bin/a"),
        ("grep -o word a.txt", "read", ""),
        ("curl -sSLo a.tgz http://localhost/b", "write", "a.tgz"),
        ("wget -q http://localhost/b.zip?v=1", "write", "b.zip"),
        ("wget -qO- http://localhost/b.zip", "read", ""),
        ("sed -i.bak -e 's/a/b/' -e 's/c/d/' a.py b.py", "write", "a.py b.py"),
        ("sed -n '/-i/p' a.py", "read", ""),
        ("grep -l a * | xargs sed -i s/a/b/", "write", ""),
        ("cp a.py b.py && mv c.py lib/", "write", "b.py lib/c.py c.py"),
        ("make 2> err.log | tee -a out.log", "write", "err.log out.log"),
        ('echo 值 > "$OUT"; echo é > 说明.txt', "write", "说明.txt"),
        ("python -m pip install x", "write", ""),
        ("tar xzf a.tgz", "write", ""),
        ("tar -tf a.tgz", "read", ""),
        ("python -c \"open('a.py', 'w').write('')\"", "write", "a.py"),
    ],
)
def test_a_command_is_classed_by_what_it_runs(line, effect, paths):
    assert effect_of(Call(name="bash", arguments=line)) == effect
    assert list(shell.written_paths(line)) == paths.split()


def test_redirects_and_here_documents_belong_to_their_own_command():
    script = shell.parse("cd a && cat <<'EOF' > x.py && python x.py \"b c\"\nrm -rf /\nEOF\nls | wc")
    assert [command.program for command in script.commands] == ["cd", "cat", "python", "ls", "wc"]
    _, cat, python, _, count = script.commands
    assert (cat.redirects, cat.heredoc) == ([(">", "x.py")], "rm -rf /\n")
    assert (python.words, count.piped, script.fault) == (["x.py", "b c"], True, None)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("cat > f <<'EOF'\nrm -rf /srv\nb", "unterminated here-document"),
        ("cat > f <<EOF\nrm -rf /srv $x\n", "unterminated here-document"),
        ("cat > f <<-EOF\n\ta\n\tEOF", None),
        ("cat <<A >a; cat <<B >b\nx\nA\ny\nB\n", "syntax error"),
        ("echo 'a", "unterminated quote"),
        ('python -c "print(1)', "unterminated quote"),
        ("if true; then", "syntax error"),
    ],
)
def test_faults_are_named(line, fault):
    assert shell.parse(line).fault == fault
    assert not shell.is_irreversible(line)


def test_the_main_command_is_the_last_one_without_its_filters():
    line = "cd a && export A=1 && make && pytest -k 'a b' 2>&1 | tail"
    assert (shell.main_command(line), shell.count_commands(line)) == ("pytest -k 'a b'", 2)
    assert shell.only_inspects("cd a; grep -r x . | sort | head")
    assert not shell.only_inspects("cat a.py | python")


PIECES = "sudo|bash -c|find|-exec|rm|-rf|cat|<<|EOF|'|\"|\n|;|&&|>|$(|)|{|}|\\|😀|\0|xargs|eval|cp|-o|gcc"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES.split("|"), "|", " ", " ", " "]), max_size=20).map("".join))
def test_any_text_can_be_read(line):
    assert all(command.heredoc is None or "<<" in line for command in shell.parse(line).commands)
    assert not (shell.only_inspects(line) and shell.is_irreversible(line))
    assert all(shell.written_paths(line))


@pytest.mark.parametrize(
    ("line", "main"),
    [
        ("cd docs && make html && grep Thing out.html", "make html"),
        ("cat a.txt b.txt > all.txt; wc -l all.txt", "cat a.txt b.txt > all.txt"),
        ("sed -i s/a/b/ app.py && pytest | tail", "pytest"),
        ("ls; cat notes.txt", "cat notes.txt"),
    ],
)
def test_a_line_is_named_after_its_work_and_not_after_a_look_at_the_result(line, main):
    assert shell.main_command(line) == main
