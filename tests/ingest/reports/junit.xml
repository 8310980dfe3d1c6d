<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="2" skipped="0" tests="3" time="0.854" timestamp="2026-12-25T15:12:16.335569+00:00"><testcase classname="test_cart" name="test_empty" time="0.001" /><testcase classname="test_cart" name="test_total" time="0.002"><failure message="assert 6 == 5&#10; +  where 6 = total([2, 3])">def test_total():
        print("adding 2 prices")
&gt;       assert total([2, 3]) == 5
E       assert 6 == 5
E        +  where 6 = total([2, 3])

test_cart.py:14: AssertionError</failure></testcase><testcase classname="test_cart.TestReceipt" name="test_saved" time="0.002"><failure message="FileNotFoundError: [Errno 2] No such file or directory: 'receipt.txt'">self = &lt;test_cart.TestReceipt testMethod=test_saved&gt;

    def test_saved(self):
&gt;       open("receipt.txt")
E       FileNotFoundError: [Errno 2] No such file or directory: 'receipt.txt'

test_cart.py:19: FileNotFoundError</failure></testcase></testsuite></testsuites>