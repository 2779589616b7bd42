# What gdb prints for this at the mark @ready is what warpstep must print, in a host frame and in a device frame.
set pagination off
set confirm off

define show-list
  set $node = $arg0
  set $count = 0
  while $node
    if $argc > 1 && $count == 1
      set $count++
      set $node = $node->next
      loop_continue
    end
    printf "%2d: x=%-3d y=%5.2f tag=%#x\n", $count++, $node->point.x, $node->point.y, $node->tags[2]
    set $node = $node->next
  end
end
document show-list
Print each node of a list.
  Usage: show-list FIRST [SKIP]
end
show-list first
show-list first->next skip
help show-list
show user show-list

define factorial
  if $arg0 <= 1
    set $product = 1
  else
    eval "factorial %d", $arg0 - 1
    set $product *= $arg0
  end
end
factorial 10
print $product

define each-argument
  set $i = 0
  while $i < $argc
    eval "output $arg%d", $i
    echo \ |\040
    set $i = $i + 1
  end
  echo \n
end
each-argument 1+2 squares[3] "a b" 'c'

set $i = 0, $sum = 0
while 1
  set $sum += squares[$i]
  if ++$i >= 8
    loop_break
  end
end
printf "%d %d %d %d\n", $sum, $i, $i--, $i
print $i++ + 10
print $i > 100 && $i++
print $i > 1 || $i++
print $i ? $j = 5 : $i++
print $a = $b = $i <<= 1
print $a + $b + $j
set $i = 0
while $i < 16 && squares[$i++] != 25
end
print $i
print/x $i *= 16

set $p = &squares[3]
print *$p
print $p[2]
print *$p++
print *$p@3
set *$p = -4
print squares[4]
set var $p[0] = 16
print $p - squares
whatis $p

set $copy = *first
set var first->point.x = 2
print $copy.point
print $copy.tags[1]
print $copy.next->point.y
set var first->point.x = 1
set $copy.point.x = 9
set $copy.tags[2] += $copy.point.x
set $copy.next->point.x += 0
print $copy.tags
print first->point.x
set $whole = squares
print *($whole + 2)
set $table = {10, 20, 30}
set $i = 0
set $table[$i + 1] = 25
print $table[$i + 1] + $table[2]
print $table
set $64bits = 1
print $64bits + 1
set $real = first->point.y / 4
print $real
whatis $real
set $letter = 'a'
print $letter

print $nothing
print $_isvoid($nothing) + 2 * $_isvoid($real)
if $nothing
  echo wrong\n
else
  echo A variable with no value is false.\n
end
init-if-undefined $limit = 7
init-if-undefined $limit = 8
print $limit
set $word = "list"
printf "[%s] [%6s] [%-6s] [%3c]\n", name, $word, "ab", $letter
printf "%d\n", \
  squares[7]

alias -a look = print
look/x squares[5]
define hook-output
  echo <
end
define hookpost-output
  echo >\n
end
output squares[2]

set print pretty
print first->point
show print pretty
set print pretty off
with print pretty -- print $copy.point
print -pretty -elements 2 -- $copy.point
print -elements 2 -- squares
print -- $i
print $copy.point
set print elements 3
print squares
print name[0]@4
show print elements
set print elements unlimited
set print repeats 7
print squares
set print repeats 8
print squares
show print repeats
