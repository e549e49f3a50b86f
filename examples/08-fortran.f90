! From Fortran, through iso_c_binding. The module declares the calls that the program needs.
module weft
  use iso_c_binding
  implicit none
  integer(c_int32_t), parameter :: WEFT_F32 = 9

  type, bind(c) :: weft_span
    type(c_ptr) :: buffer
    integer(c_size_t) :: offset, count
    integer(c_int32_t) :: as
  end type
  type, bind(c) :: weft_extent
    integer(c_int64_t) :: size(3)
  end type
  type, bind(c) :: weft_arg
    integer(c_int32_t) :: kind, type
    type(c_ptr) :: pointer
    integer(c_int64_t) :: first, second
  end type

  interface
    type(c_ptr) function weft_device_open(spec) bind(c)
      import
      character(kind=c_char) :: spec(*)
    end function
    subroutine weft_device_close(device) bind(c)
      import
      type(c_ptr), value :: device
    end subroutine
    type(c_ptr) function weft_stream_create(device) bind(c)
      import
      type(c_ptr), value :: device
    end function
    type(c_ptr) function weft_module_load(device, path, options) bind(c)
      import
      type(c_ptr), value :: device
      character(kind=c_char) :: path(*), options(*)
    end function
    type(c_ptr) function weft_module_kernel(loaded, name) bind(c)
      import
      type(c_ptr), value :: loaded
      character(kind=c_char) :: name(*)
    end function
    type(c_ptr) function weft_buffer_create(device, type, count) bind(c)
      import
      type(c_ptr), value :: device
      integer(c_int32_t), value :: type
      integer(c_size_t), value :: count
    end function
    type(weft_span) function weft_whole(buffer) bind(c)
      import
      type(c_ptr), value :: buffer
    end function
    type(weft_arg) function weft_arg_real(number) bind(c)
      import
      real(c_double), value :: number
    end function
    type(weft_arg) function weft_arg_buffer(buffer) bind(c)
      import
      type(c_ptr), value :: buffer
    end function
    integer(c_int) function weft_launch_args(stream, kernel, range, count, args) bind(c)
      import
      type(c_ptr), value :: stream, kernel
      type(weft_extent), value :: range
      integer(c_size_t), value :: count
      type(weft_arg), intent(in) :: args(*)
    end function
    integer(c_int) function weft_write(stream, to, host, bytes) bind(c)
      import
      type(c_ptr), value :: stream
      type(weft_span), value :: to
      type(*), intent(in) :: host(*)
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function weft_read(stream, from, host, bytes) bind(c)
      import
      type(c_ptr), value :: stream
      type(weft_span), value :: from
      type(*) :: host(*)
      integer(c_size_t), value :: bytes
    end function
    type(c_ptr) function weft_error() bind(c)
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface
end module

program saxpy
  use iso_fortran_env, only: error_unit
  use weft
  implicit none
  integer(c_size_t), parameter :: n = 1000
  real(c_float) :: x(n), y(n)
  type(c_ptr) :: device, stream, kernel, dx, dy
  character(kind=c_char), pointer :: message(:)
  integer :: i, status

  x = [(i, i = 1, n)]
  device = weft_device_open(c_null_char)
  stream = weft_stream_create(device)
  kernel = weft_module_kernel(weft_module_load(device, "saxpy.weft"//c_null_char, c_null_char), "saxpy"//c_null_char)
  dx = weft_buffer_create(device, WEFT_F32, n)
  dy = weft_buffer_create(device, WEFT_F32, n)

  status = weft_write(stream, weft_whole(dx), x, c_sizeof(x))
  status = weft_launch_args(stream, kernel, weft_extent([n, 1_c_size_t, 1_c_size_t]), 3_c_size_t, &
                            [weft_arg_real(3.0_c_double), weft_arg_buffer(dx), weft_arg_buffer(dy)])
  status = weft_read(stream, weft_whole(dy), y, c_sizeof(y))
  if (status /= 0) then
    call c_f_pointer(weft_error(), message, [strlen(weft_error())])
    write (error_unit, '(*(a))') message
    stop 1
  end if
  print '(f0.1)', y(n)
  call weft_device_close(device)
end program
